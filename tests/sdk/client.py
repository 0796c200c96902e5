#!/usr/bin/env python3
"""client.py BINARY: drives `tailcap mcp` with the official MCP SDK, by both of its handshakes."""

import asyncio
import re
import sys
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Literal

from mcp import Client, StdioServerParameters
from mcp.types import Implementation, TextContent

PI_CAP = 20 * 1024


async def text(client: Client, tool: str, **arguments: object) -> str:
    result = await client.call_tool(tool, arguments)
    [content] = result.content
    if not isinstance(content, TextContent) or result.structured_content is not None:
        raise TypeError(f"{tool} gave more than text: {result}")
    return content.text


async def checks(client: Client, project: Path) -> AsyncIterator[tuple[str, bool]]:
    tools = (await client.list_tools()).tools
    read_only = [tool.name for tool in tools if tool.annotations and tool.annotations.read_only_hint]
    yield "read-only tools are marked", read_only == ["read", "grep", "find"]

    flood = await text(client, "bash", command="seq -f %099g 5000; exit 3")
    yield "a flood fits the client's cap", len(flood.encode()) < PI_CAP and "(pi " in flood
    yield "the status is stated", "[Exit status 3.]" in flood
    [path] = re.findall(r"Full output: (.*)\]", flood)
    page = await text(client, "read", path=path, limit=1)
    yield "the footer's file pages", page.startswith(f"{1:099}\n") and "Use offset=2 " in page
    yield "grep finds a hidden line", ":77: " in await text(client, "grep", pattern="^0+77$", path=path)
    yield "find lists the file", Path(path).name in await text(client, "find", pattern="*.log")

    await text(client, "session", action="start", name="s")
    await text(client, "session", action="exec", name="s", command="A=kept")
    yield (
        "a session lasts",
        await text(client, "session", action="exec", name="s", command="echo $A") == "kept\n",
    )

    async def release(progress: float, total: float | None, message: str | None) -> None:
        (project / "go").touch()

    waiting = {"command": "until [ -e go ]; do sleep .05; done", "timeout": 30}
    result = await client.call_tool("bash", waiting, progress_callback=release)
    yield "progress is sent", "Timed out" not in str(result.content)

    both = await asyncio.gather(
        text(client, "bash", command="touch a; until [ -e b ]; do sleep .05; done; echo a", timeout=30),
        text(client, "bash", command="touch b; until [ -e a ]; do sleep .05; done; echo b", timeout=30),
    )
    yield "calls run together", list(both) == ["a\n", "b\n"]


async def run(binary: str, mode: Literal["auto", "legacy"]) -> list[bool]:
    with tempfile.TemporaryDirectory() as directory:
        # The file tools reach only a project, and the home directory is none.
        project = Path(directory, "project")
        project.mkdir()
        env = {"HOME": directory, "TMPDIR": str(project), "PATH": "/usr/bin:/bin"}
        socket = f"--socket={directory}/daemon.sock"
        daemon = await asyncio.create_subprocess_exec(
            binary, "daemon", socket, env=env, stderr=asyncio.subprocess.PIPE
        )
        assert daemon.stderr is not None and b"ready" in await daemon.stderr.readline()
        server = StdioServerParameters(command=binary, args=["mcp", socket], env=env, cwd=project)
        results = []
        try:
            async with Client(
                server, client_info=Implementation(name="pi", version="1"), mode=mode
            ) as client:
                async for name, passed in checks(client, project):
                    print("ok  " if passed else "FAIL", mode, name)
                    results.append(passed)
        finally:
            daemon.terminate()
            await daemon.wait()
        return results


def main() -> None:
    binary = str(Path(sys.argv[1]).resolve())
    results = asyncio.run(run(binary, "auto")) + asyncio.run(run(binary, "legacy"))
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
