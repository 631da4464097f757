from evald.cli import main

main()
