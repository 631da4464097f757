from tests.support.cli import evald

NAMED = (
    "openai openai-responses azure anthropic gemini fireworks openrouter deepseek together groq poe "
    "vllm sglang llamacpp lmstudio ollama local hf"
)


def test_it_lists_every_provider_and_shows_no_secret():
    environment = {
        "GEMINI_API_KEY": "secret-1",
        "OPENAI_API_KEY": " ",
        "OPENAI_BASE_URL": "https://me:secret-2@gateway.invalid/secret-3?key=secret-4",
    }
    shown = evald("providers", env=environment).stdout
    rows = {line.split()[0]: line for line in shown.splitlines()[1:]}
    assert rows.keys() == set(NAMED.split())
    assert "set: GEMINI_API_KEY" in rows["gemini"]
    assert "missing: OPENAI_API_KEY" in rows["openai"] and "gateway.invalid" in rows["openai"]
    assert "optional: VLLM_API_KEY" in rows["vllm"]
    assert "secret" not in shown
