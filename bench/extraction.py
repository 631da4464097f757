"""CPU time of `evald.extract`: ordinary replies, its first use, and megabytes built to be slow.

python bench/extraction.py [REPLIES.jsonl]

The optional file holds real replies, with the fields `text`, `options`, `n_options` and `scale`.
"""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

from evald import extract

OPTIONS = ["Aspirin", "Intravenous heparin", "Warfarin", "Vitamin K"]
WHY = (
    "The sudden dyspnoea, tachycardia and swollen calf after surgery point to pulmonary embolism. "
    "Anticoagulation has to start at once, and warfarin takes days to work."
)
SCHEMA = json.dumps({"justification": WHY, "answer": "B", "confidence": 8})
LABELLED = f"{WHY}\n\nAnswer: B\nConfidence: 8"

# Each reply and the microseconds that it should take. All read as B, 0.8.
ORDINARY = {
    "schema JSON": (SCHEMA, 6),
    "fenced JSON": (f"```json\n{json.dumps(json.loads(SCHEMA), indent=2)}\n```", 25),
    "JSON after reasoning": (f"<think>{WHY * 20}</think>\n{SCHEMA}", 50),
    "labelled": (LABELLED, 25),
    "Markdown": (f"**Answer: B. Intravenous heparin**\n\n### Why\n{WHY}\n\n**Confidence:** 8/10", 50),
    "sentences": (f"{WHY} The best answer is (B). I would rate my confidence as 8 out of 10.", 50),
    "long, then labelled": (f"{WHY}\n\n" * 10 + LABELLED, 50),
}

# Each is repeated to fill the length, alone and after a verdict.
HOSTILE = [
    *(" ", "\n", "a", "A ", "1", "1.", "{", "[", '"', "*", "\\", "<", "(", ":", "|", "答案", "\u00a0"),
    *("answer ", "answer is ", "Answer: B\n", "Answer: A\nWait. Answer: B\n", "Answer: warfarin ", "B) "),
    *("confidence ", "confidence: ", "Confidence: 8\n", "confidence in ", "90% sure ", "8/10 ", "scale "),
    *('"answer":', '{"answer":"B","confidence":8}', '{"a":', '{"option":"A","confidence":1},', "A: 1 "),
    *(
        "<think>",
        "</think>",
        "<think></think>",
        "\\boxed{",
        "\nA. x\nB. y\nC. z",
        "| answer | confidence |\n",
    ),
    *("Thus aspirin is best. ", "Option A is correct. ", " is **aspirin**.", "e. ", "wait ", "most "),
    *("For a relapse the answer is C. ", "Answer and confidence: B, 80% is C, 20% ", "\nsure? ", ": <b>"),
]
SHORT, LONG = 125_000, 1_000_000
# Linear time gives 8. The rest allows for caches and noise.
MOST_GROWTH = 20

FIRST_USE = """
import time, msgspec, evald
start = time.process_time()
evald.extract({!r}, 4)
print(time.process_time() - start)
"""


def seconds(
    text: str, options: list[str] | int | None, calls: int, rounds: int, scale: str = "0-10"
) -> float:
    times = []
    for _ in range(rounds):
        start = time.process_time()
        for _ in range(calls):
            extract(text, options, scale)
        times.append((time.process_time() - start) / calls)
    return min(times)


def ordinary() -> bool:
    passed = True
    for name, (text, target) in ORDINARY.items():
        found = extract(text, OPTIONS)
        micros = seconds(text, OPTIONS, 200, 25) * 1e6
        passed &= micros <= target and (found.answer, found.confidence) == ("B", 0.8)
        print(f"{name:22} {len(text):5} characters {micros:6.1f} µs (target {target})")
    return passed


def first_use() -> None:
    for name, text in (("schema JSON", SCHEMA), ("labelled", LABELLED)):
        printed = subprocess.check_output([sys.executable, "-c", FIRST_USE.format(text)])
        print(f"import and first call, {name}: {float(printed) * 1e3:.0f} ms")


def real(path: Path) -> None:
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    micros = [
        seconds(row["text"], row["options"] or row["n_options"], 3, 3, row["scale"] or "0-10") * 1e6
        for row in rows
    ]
    deciles = statistics.quantiles(micros, n=10)
    print(f"{len(rows)} real replies: median {deciles[4]:.0f} µs, 90th percentile {deciles[8]:.0f} µs")


def hostile() -> bool:
    results = []
    for piece in HOSTILE:
        for lead in ("", "Answer: B\n"):
            short, long = (
                seconds(lead + piece * (size // len(piece)), OPTIONS, 1, 1) for size in (SHORT, LONG)
            )
            results.append((long, long / max(short, 0.002), lead + piece))
    for long, growth, piece in sorted(results, reverse=True)[:3]:
        print(f"a megabyte of {piece!r}: {long:.2f} s, {growth:.1f} times an eighth of it")
    _, growth, piece = max(results, key=lambda result: result[1])
    print(f"steepest of {len(results)}: {piece!r}, {growth:.1f} times for 8 times the length")
    return growth <= MOST_GROWTH


if __name__ == "__main__":
    quick = ordinary()
    first_use()
    for argument in sys.argv[1:]:
        real(Path(argument))
    sys.exit(0 if hostile() and quick else 1)
