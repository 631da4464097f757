"""What `evald demo` asks. The questions are model-written, and no clinician has reviewed them."""

from pathlib import Path

QUESTIONS = Path(__file__).with_name("questions.jsonl")
MODEL = "hf/HuggingFaceTB/SmolLM2-360M-Instruct"
# Several times a usual reply. At the default cap, one rambling reply would outlast the rest of the demo.
MAX_TOKENS = 400
