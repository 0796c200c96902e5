//! The MCP tools, and the parameters that each gets from the tables of options.

use crate::options::{
    Argument, FindRequest, GrepRequest, Kind, OPERATIONS, Operation, ReadRequest, RequestType,
    RunRequest, SETTINGS, Scope, Setting, Tool,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum McpTool {
    Bash,
    Read,
    Grep,
    Find,
    Session,
}

/// The parameter of `session` that chooses the operation.
pub const ACTION: &str = "action";

/// One parameter of one operation.
#[derive(Clone, Copy)]
pub struct Parameter {
    pub name: &'static str,
    pub kind: Kind,
    pub description: &'static str,
    pub is_required: bool,
    pub target: Target,
}

/// Where a parameter's value goes.
#[derive(Clone, Copy)]
pub enum Target {
    Argument(&'static Argument),
    Setting(&'static Setting),
}

impl McpTool {
    pub const ALL: [Self; 5] = [Self::Bash, Self::Read, Self::Grep, Self::Find, Self::Session];

    /// The tool whose name and settings it has.
    pub fn tool(self) -> Tool {
        match self {
            Self::Bash => Tool::Bash,
            Self::Read => Tool::Read,
            Self::Grep => Tool::Grep,
            Self::Find => Tool::Find,
            Self::Session => Tool::Session,
        }
    }

    pub fn name(self) -> &'static str {
        self.tool().name()
    }

    /// The operation that it stands for. `None` for `session`, which has one for each of its
    /// [`actions`].
    pub fn only_operation(self) -> Option<&'static Operation> {
        match self {
            Self::Bash => Some(RunRequest::OPERATION),
            Self::Read => Some(ReadRequest::OPERATION),
            Self::Grep => Some(GrepRequest::OPERATION),
            Self::Find => Some(FindRequest::OPERATION),
            Self::Session => None,
        }
    }

    pub fn operations(self) -> Vec<&'static Operation> {
        self.only_operation().map_or_else(|| actions().collect(), |operation| vec![operation])
    }

    /// The names of all its parameters, each once, in the order of their declarations.
    pub fn parameter_names(self) -> Vec<&'static str> {
        let mut names = Vec::from_iter(self.only_operation().is_none().then_some(ACTION));
        for parameter in self.operations().into_iter().flat_map(parameters) {
            if !names.contains(&parameter.name) {
                names.push(parameter.name);
            }
        }
        names
    }
}

/// The operations of the `session` tool. Only a person can attach, so that one is not among them.
pub fn actions() -> impl Iterator<Item = &'static Operation> {
    OPERATIONS
        .iter()
        .copied()
        .filter(|operation| matches!(operation.scope, Scope::SessionStart | Scope::SessionCall))
}

pub fn parameters(operation: &'static Operation) -> impl Iterator<Item = Parameter> {
    let arguments = operation.arguments().filter_map(|argument| {
        Some(Parameter {
            name: argument.mcp_name.unwrap_or(argument.name),
            kind: if argument.is_single_over_mcp { Kind::Text } else { argument.kind },
            description: argument.mcp_help?,
            is_required: argument.is_required || argument.is_required_by_mcp,
            target: Target::Argument(argument),
        })
    });
    let settings = SETTINGS.iter().filter_map(|setting| {
        let (kind, descriptions) = setting.about.mcp?;
        let (_, description) = descriptions.iter().find(|(scope, _)| *scope == operation.scope)?;
        Some(Parameter {
            name: setting.about.mcp_opposite.unwrap_or(setting.name),
            kind,
            description,
            is_required: false,
            target: Target::Setting(setting),
        })
    });
    arguments.chain(settings)
}
