// Codemoor's hooks. `codemoor setup` writes this file again, and `codemoor setup --remove` deletes it.
import { execFile } from "node:child_process"

const SETTINGS = {}

const BEFORE = new Set(["bash", "read", "edit", "multiedit", "write", "apply_patch"])
const AFTER = new Set(["bash", "grep", "edit", "multiedit", "write", "apply_patch"])

// Whatever goes wrong, the answer is empty and the agent's work goes ahead.
function runHook(event) {
  const [program, ...args] = SETTINGS.command
  const options = { env: { ...process.env, ...SETTINGS.env }, timeout: SETTINGS.timeout, windowsHide: true }
  return new Promise((resolve) => {
    const child = execFile(program, args, options, (_error, stdout) => resolve(stdout))
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(event))
  })
    .then((stdout) => JSON.parse(stdout).hookSpecificOutput ?? {})
    .catch(() => ({}))
}

export const Codemoor = async ({ directory }) => {
  const sessions = new Map()

  // Text can only be added to a prompt or to a tool's result, so it waits in `texts` for the next of those.
  function sessionOf(id) {
    if (!sessions.has(id)) sessions.set(id, { id, opening: "startup", texts: [], reply: "", isSubagent: false })
    return sessions.get(id)
  }

  async function send(session, name, fields) {
    const answer = await runHook({ session_id: session.id, cwd: directory, hook_event_name: name, ...fields })
    if (answer.additionalContext) session.texts.push(answer.additionalContext)
    return answer
  }

  async function opened(id) {
    const session = sessionOf(id)
    const source = session.opening
    session.opening = ""
    if (source) await send(session, "SessionStart", { source })
    return session
  }

  const takeText = (session) => session.texts.splice(0).join("\n\n")

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const session = await opened(sessionID)
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const prompt = typed.map((part) => part.text).join("\n")
      // A subagent's prompt is not the user's, and must not be captured as such.
      if (prompt && !session.isSubagent) await send(session, "UserPromptSubmit", { prompt })
      if (!parts.length || !session.texts.length) return
      // Parts are ordered by id.
      const id = `${parts.at(-1).id}c`
      parts.push({ id, sessionID, messageID: message.id, type: "text", text: takeText(session), synthetic: true })
    },

    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      const session = await opened(sessionID)
      if (!BEFORE.has(tool)) return
      const answer = await send(session, "PreToolUse", { tool_name: tool, tool_input: args })
      if (answer.permissionDecision === "deny") throw new Error(answer.permissionDecisionReason)
    },

    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      const session = sessionOf(sessionID)
      if (AFTER.has(tool) || tool.startsWith("codemoor_")) {
        await send(session, "PostToolUse", { tool_name: tool, tool_input: args })
      }
      if (!result || !session.texts.length) return
      // An MCP tool's result has `content`, and any other has `output`.
      if (Array.isArray(result.content)) result.content.push({ type: "text", text: takeText(session) })
      else result.output += `\n\n${takeText(session)}`
    },

    "experimental.text.complete": async ({ sessionID }, { text }) => {
      sessionOf(sessionID).reply = text
    },

    event: async ({ event: { type, properties } }) => {
      if (type === "session.created") sessionOf(properties.info.id).isSubagent = Boolean(properties.info.parentID)
      if (type === "session.compacted") sessionOf(properties.sessionID).opening = "compact"
      if (type !== "session.idle") return
      const session = sessionOf(properties.sessionID)
      const reply = session.reply
      session.reply = ""
      // The turn is over, so this event serves capture alone.
      if (reply && !session.isSubagent) {
        await send(session, "Stop", { last_assistant_message: reply, stop_hook_active: true })
      }
    },
  }
}
