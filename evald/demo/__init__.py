"""What `evald demo` asks. The questions are model-written, and no clinician has reviewed them."""

from pathlib import Path

QUESTIONS = Path(__file__).with_name("questions.jsonl")
MODEL = "hf/HuggingFaceTB/SmolLM2-360M-Instruct"
