"""How each model API words an answer, and a refusal at a usage limit."""

import json
import secrets
import time

RESET_SECONDS = 3600


def _id(kind):
    return f"{kind}_{secrets.token_hex(10)}"


def _reset():
    return int(time.time()) + RESET_SECONDS


class Anthropic:
    def whole(self, say):
        blocks = [{"type": "text", "text": say.text}] if say.text else []
        if say.tool:
            blocks.append({"type": "tool_use", "id": _id("toolu"), "name": say.tool, "input": say.arguments})
        return {
            "type": "message",
            "id": _id("msg"),
            "model": "scripted",
            "role": "assistant",
            "content": blocks,
            "stop_reason": "tool_use" if say.tool else "end_turn",
            "usage": {"input_tokens": say.context, "output_tokens": 1},
        }

    def stream(self, say):
        whole = self.whole(say)
        yield {"type": "message_start", "message": whole | {"content": [], "stop_reason": None}}
        for index, block in enumerate(whole["content"]):
            if "input" in block:
                blank, piece = (
                    {"input": {}},
                    {"type": "input_json_delta", "partial_json": json.dumps(say.arguments)},
                )
            else:
                blank, piece = {"text": ""}, {"type": "text_delta", "text": say.text}
            yield {"type": "content_block_start", "index": index, "content_block": block | blank}
            yield {"type": "content_block_delta", "index": index, "delta": piece}
            yield {"type": "content_block_stop", "index": index}
        yield {
            "type": "message_delta",
            "delta": {"stop_reason": whole["stop_reason"]},
            "usage": whole["usage"],
        }
        yield {"type": "message_stop"}

    def refusal(self):
        quota = {"status": "rejected", "representative-claim": "five_hour", "reset": _reset()}
        headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in quota.items()}
        error = {"type": "rate_limit_error", "message": "The quota is spent."}
        return {"type": "error", "error": error}, headers | {"x-should-retry": "false"}


class Responses:
    def whole(self, say):
        output = []
        if say.text:
            words = [{"type": "output_text", "text": say.text}]
            output.append({"type": "message", "id": _id("msg"), "role": "assistant", "content": words})
        if say.tool:
            call = {"id": _id("item"), "call_id": _id("call"), "name": say.tool}
            if isinstance(say.arguments, str):
                output.append(call | {"type": "custom_tool_call", "input": say.arguments})
            else:
                output.append(call | {"type": "function_call", "arguments": json.dumps(say.arguments)})
        usage = {"input_tokens": say.context, "output_tokens": 1, "total_tokens": say.context + 1}
        return {"id": _id("resp"), "status": "completed", "output": output, "usage": usage}

    def stream(self, say):
        whole = self.whole(say)
        yield {"type": "response.created", "response": {"id": whole["id"]}}
        for item in whole["output"]:
            yield {"type": "response.output_item.done", "item": item}
        yield {"type": "response.completed", "response": whole}

    def refusal(self):
        quota = {"used-percent": 100, "window-minutes": 300, "reset-at": _reset()}
        error = {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": quota["reset-at"]}
        return {"error": error}, {f"x-codex-primary-{name}": value for name, value in quota.items()}


class ChatCompletions:
    def whole(self, say, part="message"):
        message = {"role": "assistant", "content": say.text}
        if say.tool:
            function = {"name": say.tool, "arguments": json.dumps(say.arguments)}
            message["tool_calls"] = [
                {"index": 0, "id": _id("call"), "type": "function", "function": function}
            ]
        return {
            "id": _id("chat"),
            "choices": [{"index": 0, part: message, "finish_reason": "tool_calls" if say.tool else "stop"}],
            "usage": {"prompt_tokens": say.context, "completion_tokens": 1, "total_tokens": say.context + 1},
        }

    def stream(self, say):
        yield self.whole(say, "delta")

    def refusal(self):
        error = {"type": "insufficient_quota", "message": "The usage limit has been reached"}
        return {"error": error}, {"retry-after-ms": 20}


class Gemini:
    def whole(self, say):
        parts = [{"text": say.text}] if say.text else []
        if say.tool:
            parts.append({"functionCall": {"name": say.tool, "args": say.arguments}})
        return {
            "responseId": _id("resp"),
            "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": say.context, "totalTokenCount": say.context + 1},
        }

    def stream(self, say):
        yield self.whole(say)

    def refusal(self):
        daily = {
            "@type": "type.googleapis.com/google.rpc.QuotaFailure",
            "violations": [{"quotaId": "PerDay"}],
        }
        error = {"code": 429, "status": "RESOURCE_EXHAUSTED", "message": "The quota is spent."}
        return {"error": error | {"details": [daily]}}, {}


def spoken_at(path):
    endings = {
        "/messages": Anthropic,
        "/responses": Responses,
        "/chat/completions": ChatCompletions,
        "generatecontent": Gemini,
    }
    return next((dialect() for ending, dialect in endings.items() if path.lower().endswith(ending)), None)
