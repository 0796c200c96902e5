"""The agents: the version tried, and how each is pointed at the scripted model.

Nothing here tells an agent where tailcap is. That is left to `tailcap setup --write`.
"""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from dialects import Json
from packages import CondaPackage, Package


@dataclass(frozen=True)
class Launch:
    arguments: list[str]
    environment: dict[str, str]
    # Flags that stand in for a user who approves each call. The scenarios on rules go without them.
    approvals: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Agent:
    package: Package
    # Takes the home and the model's URL, and writes the agent's own settings.
    prepare: Callable[[Path, str], Launch]
    # Patterns for the lines that the agent puts around a result. Any other line of its own is a cut.
    framing: list[str]
    # A pattern for the name that it gives to one of our MCP tools.
    mcp_tool: str
    # Its instruction file for all projects. A path that starts with `~` is in the home, and any other is in
    # the config directory.
    instructions: str
    shell_tool: str | None = None
    shell_arguments: Json = field(default_factory=dict)
    command_argument: str = "command"
    # Whether tailcap sees only the result of its shell tool, and does not run the command.
    has_hook: bool = False
    # Further flags that approve calls on the MCP route.
    mcp_approvals: tuple[str, ...] = ()
    # Its shell tool's `timeout` counts in this part of a second.
    timeout_scale: int = 1000
    # Whether it gives the model an MCP result as JSON, and not as its text.
    shows_json: bool = False
    # Whether it keeps a variable that is named like a secret from an MCP server.
    withholds_secrets: bool = False
    # Whether the version that can be installed reads the instruction file.
    reads_instructions: bool = True

    @property
    def routes(self) -> list[str]:
        return ["shell", "mcp"] if self.shell_tool else ["mcp"]

    def instruction_file(self) -> Path:
        return config_home() / Path(self.instructions).expanduser()


def config_home() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")


def write(path: Path, content: Json | str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2) + "\n")


def switched_on(*names: str) -> dict[str, str]:
    return dict.fromkeys(names, "1")


def prepare_pi(home: Path, url: str) -> Launch:
    provider: Json = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": "dummy"}
    provider["models"] = [{"id": "mock", "contextWindow": 10_000_000}]
    write(home / ".pi/agent/models.json", {"providers": {"mock": provider}})
    write(home / ".pi/agent/settings.json", {"enableInstallTelemetry": False})
    arguments = ["--provider", "mock", "--model", "mock", "-p", "go"]
    return Launch(arguments, {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"})


def prepare_claude_code(home: Path, url: str) -> Launch:
    environment = {"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": url}
    environment |= switched_on("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER")
    return Launch(
        ["--permission-mode", "default", "-p", "go"], environment, ["--allowedTools=Bash,mcp__tailcap"]
    )


def prepare_opencode(home: Path, url: str) -> Launch:
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"},
        "models": {"mock": {"limit": {"context": 10_000_000, "output": 8000}}},
    }
    settings: Json = {"autoupdate": False, "share": "disabled", "model": "mock/mock"}
    write(config_home() / "opencode/opencode.json", settings | {"provider": {"mock": provider}})
    unwanted = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE"]
    environment = switched_on(*(f"OPENCODE_DISABLE_{name}" for name in unwanted))
    return Launch(["run", "go"], environment | {"npm_config_offline": "true"})


def prepare_codex(home: Path, url: str) -> Launch:
    settings = f"""\
model = "mock"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "MOCK_KEY"
"""
    write(home / ".codex/config.toml", settings)
    approvals = ["-s", "workspace-write"]
    return Launch(["exec", "--skip-git-repo-check", "go"], {"MOCK_KEY": "dummy"}, approvals)


def prepare_gemini_cli(home: Path, url: str) -> Launch:
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
        "privacy": {"usageStatisticsEnabled": False},
        "model": {"disableLoopDetection": True},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    }
    write(home / ".gemini/settings.json", settings)
    environment = {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": url}
    return Launch(["-m", "gemini-2.5-pro", "--yolo", "-p", "go"], environment)


def prepare_copilot_cli(home: Path, url: str) -> Launch:
    environment = {"COPILOT_PROVIDER_BASE_URL": f"{url}/v1", "COPILOT_MODEL": "mock"}
    environment |= {"COPILOT_OFFLINE": "true", "COPILOT_PROVIDER_MAX_PROMPT_TOKENS": "10000000"}
    return Launch(["-p", "go"], environment, ["--allow-all-tools"])


def prepare_qwen_code(home: Path, url: str) -> Launch:
    settings = {
        "security": {"auth": {"selectedType": "openai"}},
        "privacy": {"usageStatisticsEnabled": False},
        "model": {"skipLoopDetection": True, "generationConfig": {"contextWindowSize": 10_000_000}},
        "general": {"enableAutoUpdate": False},
    }
    write(home / ".qwen/settings.json", settings)
    environment = {"OPENAI_API_KEY": "dummy", "OPENAI_BASE_URL": f"{url}/v1", "OPENAI_MODEL": "mock"}
    return Launch(["--yolo", "-p", "go"], environment)


def prepare_cline(home: Path, url: str) -> Launch:
    provider = {"provider": "openai-compatible", "apiKey": "dummy", "model": "mock", "baseUrl": f"{url}/v1"}
    entry = {"settings": provider | {"contextWindow": 10_000_000}, "updatedAt": "2026-01-01T00:00:00.000Z"}
    settings = {
        "version": 1,
        "lastUsedProvider": "openai-compatible",
        "providers": {"openai-compatible": entry},
    }
    write(home / ".cline/data/settings/providers.json", settings)
    return Launch(["--act", "--auto-approve", "true", "--compaction", "off", "go on"], {})


def prepare_crush(home: Path, url: str) -> Launch:
    model = {"id": "mock", "name": "mock", "context_window": 10_000_000, "default_max_tokens": 8000}
    provider = {"type": "openai-compat", "base_url": f"{url}/v1", "api_key": "dummy", "models": [model]}
    options = dict.fromkeys(["disable_provider_auto_update", "disable_metrics"], True)
    write(config_home() / "crush/crush.json", {"providers": {"mock": provider}, "options": options})
    return Launch(["run", "--quiet", "go"], {})


AGENTS = {
    agent.package.label: agent
    for agent in [
        Agent(
            Package("pi", "@earendil-works/pi-coding-agent", "1.10.0", ".bin/pi"),
            prepare_pi,
            framing=[r"Command exited with code \d+"],
            mcp_tool="mcp__tailcap__{}",
            instructions="~/.pi/agent/AGENTS.md",
            shell_tool="bash",
            timeout_scale=1,
        ),
        Agent(
            Package("claude-code", "@anthropic-ai/claude-code", "2.1.358", "@anthropic-ai/*-linux-*/claude"),
            prepare_claude_code,
            framing=[r"Exit code \d+"],
            mcp_tool="mcp__tailcap__{}",
            instructions="~/.claude/CLAUDE.md",
            shell_tool="Bash",
        ),
        Agent(
            Package("opencode", "opencode-ai", "1.19.5", "opencode-linux-*/bin/opencode"),
            prepare_opencode,
            framing=[],
            mcp_tool="tailcap_{}",
            instructions="opencode/AGENTS.md",
            shell_tool="bash",
            shell_arguments={"description": "A step of the proof"},
        ),
        Agent(
            Package("codex", "@openai/codex", "0.177.3", ".bin/codex"),
            prepare_codex,
            framing=[
                r"(Wall time|Chunk ID|Original token count): .*",
                r"Process exited with code \d+",
                "Output:",
            ],
            mcp_tool="mcp__tailcap/{}",
            instructions="~/.codex/AGENTS.md",
            shell_tool="exec_command",
            shell_arguments={"yield_time_ms": 30_000},
            command_argument="cmd",
            mcp_approvals=("-c", 'mcp_servers.tailcap.default_tools_approval_mode="approve"'),
            withholds_secrets=True,
        ),
        Agent(
            Package("gemini-cli", "@google/gemini-cli", "0.72.0", ".bin/gemini"),
            prepare_gemini_cli,
            framing=["</?untrusted_context>"],
            mcp_tool="mcp_tailcap_{}",
            instructions="~/.gemini/GEMINI.md",
            withholds_secrets=True,
        ),
        Agent(
            Package("copilot-cli", "@github/copilot", "1.0.102", "@github/copilot-linux-*/copilot"),
            prepare_copilot_cli,
            framing=[r"<shellId: \S+ completed with exit code \d+>"],
            mcp_tool="tailcap-{}",
            shell_tool="bash",
            shell_arguments={"description": "A step of the proof"},
            has_hook=True,
            instructions="~/.copilot/copilot-instructions.md",
        ),
        Agent(
            Package("qwen-code", "@qwen-code/qwen-code", "0.24.4", ".bin/qwen"),
            prepare_qwen_code,
            framing=[],
            mcp_tool="mcp__tailcap__{}",
            instructions="~/.qwen/QWEN.md",
        ),
        Agent(
            Package("cline", "cline", "3.0.76", "@cline/cli-linux-*/bin/cline"),
            prepare_cline,
            framing=[],
            mcp_tool="tailcap__{}",
            instructions="~/.cline/rules/tailcap.md",
            shows_json=True,
        ),
        Agent(
            CondaPackage("crush", "crush", "0.46.1", "bin/crush"),
            prepare_crush,
            framing=[],
            mcp_tool="mcp_tailcap_{}",
            instructions="crush/CRUSH.md",
            reads_instructions=False,
        ),
    ]
}
