// Passes Pi's events on to `earmark hook`. Written by `earmark install`.
import { spawn } from "node:child_process"
import { basename } from "node:path"

const EARMARK = ["earmark"]
const TIMEOUT_MS = 15000
const TOOL_PREFIX = "mcp__earmark__"
const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/

// Resolves to the hook's answer, or to {} whatever goes wrong.
function runHook(event, payload) {
  return new Promise((resolve, reject) => {
    const [program, ...rest] = EARMARK
    const options = { stdio: ["pipe", "pipe", "ignore"], timeout: TIMEOUT_MS, windowsHide: true }
    const child = spawn(program, [...rest, "hook", "pi", event], options)
    let output = ""
    child.on("error", reject).on("close", () => resolve(output))
    child.stdout.on("data", (chunk) => (output += chunk))
    child.stdin.on("error", reject).end(JSON.stringify(payload))
  })
    .then(JSON.parse)
    .catch(() => ({}))
}

// The id that earmark knows the session by, or nothing for one that is not saved, such as a subagent's.
function sessionId({ sessionManager }) {
  const file = sessionManager.getSessionFile()
  const id = sessionManager.getSessionId()
  return file && (UUID.test(id) ? id : basename(file, ".jsonl"))
}

// When a refused request may be tried again, in seconds since the epoch.
function retryTime(headers) {
  const wait = headers?.["retry-after"]
  return (/^[\d.]+$/.test(wait) ? Date.now() / 1000 + Number(wait) : Date.parse(wait) / 1000) || undefined
}

function textOf({ content }) {
  return typeof content === "string" ? content : content.map((block) => block.text ?? "").join("")
}

export default function (pi) {
  let latest = Promise.resolve({})
  let beganHeadless = false
  let inputs = [] // that have not become messages yet
  let afterCompaction, lastAnswer, retryAt

  // Most handlers do not wait for their hook, so that Pi stays quick. The calls are kept in order here.
  function hook(event, ctx, more) {
    const { cwd, hasUI, ui, sessionManager } = ctx
    const payload = { session_id: sessionId(ctx), transcript_path: sessionManager.getSessionFile(), cwd, headless: !hasUI }
    if (!payload.session_id) return {}
    latest = latest.then(async () => {
      const answer = await runHook(event, { ...payload, ...more })
      const message = answer.systemMessage ?? answer.reason
      if (message && hasUI) ui.notify(message, "info")
      else if (message) console.error(message)
      return answer
    }).catch(() => ({}))
    return latest
  }

  function tellModel(answer, options) {
    const content = answer.hookSpecificOutput?.additionalContext
    if (!content) return
    const message = { customType: "earmark", content, display: false }
    pi.sendMessage(message, options)
    return message
  }

  const isTemplate = (text) => pi.getCommands().some(({ name, source }) => source === "prompt" && text.split(/\s/)[0] === `/${name}`)

  // Pi records a template's text, and an extension's prompt, as if the user had typed it.
  function remarksOnPrompt(message) {
    let index = inputs.findIndex(({ text }) => text === textOf(message))
    if (index < 0 && !textOf(message).startsWith("<skill ")) index = inputs.findIndex(({ template }) => template)
    if (index < 0) return
    const [{ text, source, template }] = inputs.splice(index, 1)
    if (source === "extension") return { byExtension: true }
    if (template) return { typed: text }
  }

  pi.on("session_start", ({ reason }, ctx) => {
    const entries = ctx.sessionManager.getEntries()
    const isNew = !entries.some(({ type }) => type === "message")
    beganHeadless = entries.some(({ customType, data }) => customType === "earmark" && data?.headless)
    if (isNew && !ctx.hasUI) pi.appendEntry("earmark", { headless: true })
    if (reason !== "reload") hook("session_start", ctx, { source: reason === "new" ? "clear" : isNew ? "startup" : "resume" })
  })

  pi.on("input", async ({ text, source, streamingBehavior }, ctx) => {
    if (!streamingBehavior) inputs = []
    if (source !== "extension") {
      const answer = await hook("input", ctx, { prompt: text })
      if (answer.decision === "block") return { action: "handled" }
      tellModel(answer, streamingBehavior ? { triggerTurn: false } : { deliverAs: "nextTurn" })
      if (beganHeadless && ctx.hasUI) pi.appendEntry("earmark", { headless: false })
    }
    // The commands are spelled as in other agents. Pi ends a skill's name only at a space.
    const skill = text.replace(/^\/(earmark-(?:pause|resume|wrapup))(?:\s|$)/, "/skill:$1 ")
    if (skill !== text) return { action: "transform", text: skill }
    inputs.push({ text, source, template: isTemplate(text) })
  })

  pi.on("after_provider_response", ({ status, headers }) => {
    retryAt = status === 429 ? retryTime(headers) : undefined
  })

  pi.on("message_end", ({ message }) => {
    let remarks
    if (message.role === "user") remarks = remarksOnPrompt(message)
    if (message.role === "assistant") {
      if (message.stopReason === "error" && retryAt) remarks = { retryAt }
      lastAnswer = message
      retryAt = undefined
    }
    if (remarks) return { message: { ...message, earmark: remarks } }
  })

  pi.on("tool_call", ({ toolName, input }, ctx) => {
    if (toolName.startsWith(TOOL_PREFIX) && sessionId(ctx)) input.session = `pi:${sessionId(ctx)}`
  })

  // Pi cuts the middle out of an answer over 20 KB, and queued messages with it. earmark's have a limit of their own.
  pi.on("tool_result", ({ toolName, details, structuredContent }) => {
    if (toolName.startsWith(TOOL_PREFIX) && details?.fullOutputPath && structuredContent?.content) {
      return { content: structuredContent.content, structuredContent }
    }
  })

  pi.on("agent_settled", ({ aborted }, ctx) => {
    hook(lastAnswer?.stopReason === "error" && !aborted ? "agent_failed" : "agent_settled", ctx)
  })

  pi.on("session_before_compact", (_event, ctx) => {
    hook("session_before_compact", ctx)
  })

  pi.on("session_compact", async (_event, ctx) => {
    afterCompaction = tellModel(await hook("session_compact", ctx), { triggerTurn: false })
  })

  // In mid-turn, Pi stores a message only after the next request, which must have it too.
  pi.on("context", ({ messages }) => {
    const owed = afterCompaction
    afterCompaction = undefined
    if (owed && !messages.some(({ content }) => content === owed.content)) {
      return { messages: [...messages, { role: "custom", timestamp: Date.now(), ...owed }] }
    }
  })

  pi.on("session_shutdown", async ({ reason }, ctx) => {
    if (reason !== "reload") hook("session_shutdown", ctx, { reason: reason === "new" ? "clear" : reason })
    await latest
  })
}
