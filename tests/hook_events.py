"""Each client's events, as its documentation gives them."""

import json

BILLING = """
    RATE = 3


    def charge(amount):
        total = amount * RATE
        return total


    def refund(amount):
        total = amount - 1
        return total
"""
_NAMES = {
    "claude": ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"),
    "codex": ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"),
    "gemini": ("SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent"),
    "cursor": ("sessionStart", "beforeSubmitPrompt", "preToolUse", "postToolUse", "stop"),
}


class Conversation:
    """Every method returns the text that the hook added, having checked that the reply holds nothing else."""

    def __init__(self, folder, client="claude", name="one", command=None):
        self.folder, self.client, self.name, self.command = folder, client, name, command or client
        self._start, self._prompt, self._before, self._after, self._stop = _NAMES[client]

    def send(self, event, **fields):
        root = str(self.folder.root)
        if self.client == "cursor":
            common = {"conversation_id": self.name, "workspace_roots": [root], "cursor_version": "2.4.0"}
        else:
            common = {"session_id": self.name, "cwd": root, "transcript_path": None}
        done = self.folder.run("hook", self.command, input=json.dumps({**common, "hook_event_name": event, **fields}))
        assert (done.returncode, done.stderr) == (0, "")
        return self._text(event, json.loads(done.stdout)) if done.stdout else ""

    def _text(self, event, reply):
        if self.client == "cursor":
            text = reply.pop("followup_message" if event == "stop" else "additional_context")
        else:
            reply = reply.pop("hookSpecificOutput") | reply
            assert reply.pop("hookEventName") == event
            text = reply.pop("additionalContext")
        assert reply == {}
        return text

    def start(self, source="startup"):
        return self.send(self._start, source=source)

    def prompt(self, prompt):
        return self.send(self._prompt, prompt=prompt)

    def stop(self, **fields):
        return self.send(self._stop, **fields)

    def tool(self, name, effect=lambda: None, **arguments):
        before = self.send(self._before, tool_name=name, tool_input=arguments) if self._before else ""
        effect()
        return before + self.send(self._after, tool_name=name, tool_input=arguments)

    def shell(self, command, effect=lambda: None):
        name = {"gemini": "run_shell_command", "cursor": "Shell"}.get(self.client, "Bash")
        return self.tool(name, effect, command=command)

    def read(self, path):
        if self.client == "codex":
            return self.shell(f"cat {path}")
        return self.tool("read_file" if self.client == "gemini" else "Read", file_path=str(self.folder.root / path))

    def edit(self, path, old, new):
        def effect():
            self.folder.replace(path, old, new)

        if self.client == "codex":
            lines = [*(f"-{line}" for line in old.split("\n")), *(f"+{line}" for line in new.split("\n"))]
            patch = "\n".join(("*** Begin Patch", f"*** Update File: {path}", "@@", *lines, "*** End Patch"))
            return self.tool("apply_patch", effect, command=patch)
        name = {"gemini": "replace", "cursor": "Write"}.get(self.client, "Edit")
        return self.tool(name, effect, file_path=str(self.folder.root / path), old_string=old, new_string=new)
