// Passes OpenCode's events on to `earmark hook`. Written by `earmark install`; edits are overwritten.
import { spawn } from "node:child_process"

const EARMARK = ["earmark"]
const TIMEOUT_MS = 15000

// Resolves to the hook's answer, or to {} whatever goes wrong.
function runHook(event, payload) {
  return new Promise((resolve, reject) => {
    const [program, ...rest] = EARMARK
    const options = { stdio: ["pipe", "pipe", "ignore"], timeout: TIMEOUT_MS, windowsHide: true }
    const child = spawn(program, [...rest, "hook", "opencode", event], options)
    let output = ""
    child.on("error", reject).on("close", () => resolve(output))
    child.stdout.on("data", (chunk) => (output += chunk))
    child.stdin.on("error", reject).end(JSON.stringify(payload))
  })
    .then(JSON.parse)
    .catch(() => ({}))
}

export const Earmark = async ({ client, directory }) => {
  const headless = process.argv[2] === "run"
  const serving = ["serve", "web", "acp"].includes(process.argv[2])
  const parents = new Map() // of subagents' sessions
  const prompted = new Set()
  const compacting = new Set()
  const commands = new Map() // as typed, since a message holds only the command's template
  let latest = Promise.resolve({})

  const root = (session) => (parents.has(session) ? root(parents.get(session)) : session)
  const contextOf = (answer) => answer.hookSpecificOutput?.additionalContext

  // OpenCode does not wait for an event's handler, so the calls are kept in order here.
  function hook(event, session, more) {
    if (!session || parents.has(session)) return {}
    latest = latest.then(async () => {
      const answer = await runHook(event, { session_id: session, cwd: directory, headless, ...more })
      const message = answer.systemMessage ?? answer.reason
      const toast = () => client.tui.showToast({ body: { message, variant: "info", duration: 15000 } }).catch(() => {})
      if (message) toast()
      // OpenCode shows one toast at a time, and its own error for a blocked prompt may come after ours.
      if (answer.reason) for (const delay of [1000, 4000]) setTimeout(toast, delay).unref?.()
      return answer
    }).catch(() => ({}))
    return latest
  }

  return {
    event: async ({ event: { type, properties } }) => {
      const session = properties?.sessionID ?? properties?.info?.id
      if (type === "session.created") {
        if (properties.info.parentID) parents.set(session, properties.info.parentID)
        // `/new` and `/clear` have no event: they show as one more session in the same terminal.
        const cleared = serving ? undefined : [...prompted].at(-1)
        await hook(type, session, { source: cleared ? "clear" : "startup", cleared_session_id: cleared })
      } else if (type === "session.idle") {
        compacting.delete(session)
        await hook(type, session)
      } else if (type === "session.error") {
        await hook(type, session, { last_assistant_message: properties.error?.data?.message })
      } else if (type === "session.status" && properties.status.type === "retry") {
        // At some limits OpenCode waits for hours, and reports no error meanwhile.
        const { message, next } = properties.status
        if (next - Date.now() > 60000) await hook(type, session, { last_assistant_message: message, retry_at: next / 1000 })
      }
    },

    "command.execute.before": async ({ command, sessionID, arguments: words }) => {
      commands.set(sessionID, `/${command} ${words}`.trim())
    },

    "chat.message": async ({ sessionID }, { message, parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text)
      const command = commands.get(sessionID)
      const prompt = command ?? typed.join("\n")
      commands.delete(sessionID)
      if (parents.has(sessionID)) return
      prompted.delete(sessionID)
      prompted.add(sessionID)
      const answer = await hook("chat.message", sessionID, { prompt })
      if (answer.decision === "block") throw new Error(answer.reason) // the only way to stop a prompt
      const text = contextOf(answer)
      // Parts are ordered by id, and these go last.
      const part = { sessionID, messageID: message.id, type: "text", synthetic: true }
      // Neither shown nor sent to the model: it tells earmark which of the message's words were typed.
      if (command) parts.push({ ...part, id: `prt_y${message.id}`, text: command, ignored: true, metadata: { earmarkCommand: true } })
      if (text) parts.push({ ...part, id: `prt_z${message.id}`, text })
    },

    "experimental.session.compacting": async ({ sessionID }) => {
      compacting.add(sessionID)
      await hook("experimental.session.compacting", sessionID)
    },

    // What is added to the summary itself is stored with it, and is there for the very next request.
    "experimental.text.complete": async ({ sessionID }, output) => {
      if (!compacting.delete(sessionID)) return
      const text = contextOf(await hook("experimental.text.complete", sessionID))
      if (text) output.text += `\n\n${text}`
    },

    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      if (tool.startsWith("earmark_")) args.session = `opencode:${root(sessionID)}`
    },

    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.EARMARK_SESSION = `opencode:${root(sessionID)}`
    },

    dispose: async () => {
      for (const session of prompted) hook("dispose", session)
      await latest
    },
  }
}
