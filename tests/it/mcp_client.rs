//! A minimal MCP client that speaks plain JSON-RPC to `tailcap mcp`.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Run, World};

pub struct Client {
    pub server: Child,
    answers: Lines<BufReader<ChildStdout>>,
    last_id: u64,
}

impl Client {
    pub fn start(world: &World, name: &str, flags: &[&str]) -> Self {
        Self::of(world.command(&["mcp"]).args(flags), name)
    }

    pub fn of(server: &mut Command, name: &str) -> Self {
        Self::offering(server, name, json!({}))
    }

    /// A client that has said nothing yet.
    pub fn connect(mut server: Child) -> Self {
        Self { answers: BufReader::new(server.stdout.take().unwrap()).lines(), server, last_id: 0 }
    }

    pub fn offering(server: &mut Command, name: &str, capabilities: Value) -> Self {
        let mut client = Self::connect(server.stdin(Stdio::piped()).start());
        let info = json!({ "name": name, "version": "1" });
        client.ask(
            "initialize",
            json!({ "protocolVersion": "2025-06-18", "capabilities": capabilities, "clientInfo": info }),
        );
        client.send(json!({ "method": "notifications/initialized" }));
        client
    }

    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    pub fn begin(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(json!({ "id": self.last_id, "method": method, "params": params }));
        self.last_id
    }

    pub fn next_where(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        self.answers
            .by_ref()
            .map(|line| serde_json::from_str(&line.unwrap()).unwrap())
            .find(wanted)
            .unwrap()
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        self.next_where(|message| message["id"] == id)["result"].take()
    }

    pub fn call(&mut self, tool: &str, arguments: Value, is_error: bool) -> String {
        let result = self.ask("tools/call", json!({ "name": tool, "arguments": arguments }));
        assert!(
            result["isError"] == is_error && result.get("structuredContent").is_none(),
            "{result}"
        );
        result["content"][0]["text"].as_str().unwrap().to_owned()
    }

    pub fn bash(&mut self, command: &str) -> String {
        self.call("bash", json!({ "command": command }), false)
    }

    pub fn session(&mut self, arguments: Value) -> String {
        self.call("session", arguments, false)
    }
}
