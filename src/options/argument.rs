//! What the declaration of a request's argument can say, and the macro that turns the table into
//! code.

use super::OsText;

/// The type of a value, as far as a front end needs to know it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Switch,
    Text,
    /// Text that need not be UTF-8.
    Bytes,
    /// Like `Bytes`, but a leading `~` in an MCP argument is expanded.
    Path,
    Whole {
        least: u32,
    },
    /// A whole number that may be negative.
    Signed,
    Seconds,
    /// A number of bytes, perhaps with a unit.
    Size,
    TextList,
    BytesList,
}

impl Kind {
    /// A line, a column or a count, which starts at 1.
    pub const POSITION: Self = Self::Whole { least: 1 };
}

/// A Rust type that an argument can have.
pub trait ArgumentType {
    const KIND: Kind;
    const IS_REQUIRED: bool;
}

macro_rules! argument_types {
    ($($type:ty => $kind:expr, $is_required:expr;)*) => {$(
        impl ArgumentType for $type {
            const KIND: Kind = $kind;
            const IS_REQUIRED: bool = $is_required;
        }
    )*};
}

argument_types! {
    String => Kind::Text, true;
    OsText => Kind::Bytes, true;
    bool => Kind::Switch, false;
    u64 => Kind::Whole { least: 0 }, false;
    i64 => Kind::Signed, false;
    super::values::GrepOutput => Kind::Text, false;
    super::values::Seconds => Kind::Seconds, false;
    Vec<String> => Kind::TextList, false;
    Vec<OsText> => Kind::BytesList, false;
}

impl<T: ArgumentType> ArgumentType for Option<T> {
    const KIND: Kind = T::KIND;
    const IS_REQUIRED: bool = false;
}

/// Where an argument stands on the command line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    Flag,
    Positional,
    /// All the remaining words, of which there must be at least one.
    Rest,
    /// The words after `--`.
    AfterDashes,
}

/// One argument of a request.
#[derive(Clone, Copy, Debug)]
pub struct Argument {
    /// The field's name, in Rust and on the socket.
    pub name: &'static str,
    pub kind: Kind,
    pub is_required: bool,
    /// Another argument that can be given in its place.
    pub unless: Option<&'static str>,
    pub help: &'static str,
    pub is_on_socket: bool,
    /// `None` for an argument that the command line does not have.
    pub placement: Option<Placement>,
    pub value_name: &'static str,
    /// The flag's name, if it is not the field's.
    pub long: Option<&'static str>,
    pub short: Option<char>,
    pub alias: Option<&'static str>,
    pub may_start_with_dash: bool,
    pub may_be_negative: bool,
    /// The description in the MCP schema. `None` for an argument that MCP does not have.
    pub mcp_help: Option<&'static str>,
    /// The name over MCP, if it is not the field's.
    pub mcp_name: Option<&'static str>,
    pub is_required_by_mcp: bool,
    /// The field is a list, but MCP takes just one item.
    pub is_single_over_mcp: bool,
    /// Its only values, if they are fixed.
    pub choices: &'static [&'static str],
}

/// An argument that is only a field on the socket, unless [`Argument::mcp`] is added.
pub const fn field(help: &'static str) -> Argument {
    Argument {
        name: "",
        kind: Kind::Text,
        is_required: false,
        unless: None,
        help,
        is_on_socket: true,
        placement: None,
        value_name: "",
        long: None,
        short: None,
        alias: None,
        may_start_with_dash: false,
        may_be_negative: false,
        mcp_help: None,
        mcp_name: None,
        is_required_by_mcp: false,
        is_single_over_mcp: false,
        choices: &[],
    }
}

pub const fn word(placement: Placement, value_name: &'static str, help: &'static str) -> Argument {
    Argument { placement: Some(placement), value_name, ..field(help) }
}

pub const fn positional(value_name: &'static str, help: &'static str) -> Argument {
    word(Placement::Positional, value_name, help)
}

pub const fn flag(value_name: &'static str, help: &'static str) -> Argument {
    word(Placement::Flag, value_name, help)
}

pub const fn switch(help: &'static str) -> Argument {
    flag("", help)
}

/// An argument that the MCP server turns into other fields before it sends the request.
pub const fn mcp_only(help: &'static str) -> Argument {
    Argument { is_on_socket: false, ..field(help).mcp(help) }
}

impl Argument {
    /// Narrows the kind that the field's type implies: a path among bytes, or a position among
    /// numbers.
    pub const fn of_kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    pub const fn unless(self, other: &'static str) -> Self {
        Self { unless: Some(other), ..self }
    }

    pub const fn long(self, long: &'static str) -> Self {
        Self { long: Some(long), ..self }
    }

    pub const fn short(self, short: char) -> Self {
        Self { short: Some(short), ..self }
    }

    pub const fn alias(self, alias: &'static str) -> Self {
        Self { alias: Some(alias), ..self }
    }

    pub const fn may_start_with_dash(self) -> Self {
        Self { may_start_with_dash: true, ..self }
    }

    pub const fn may_be_negative(self) -> Self {
        Self { may_be_negative: true, ..self }
    }

    /// Offers the argument over MCP. Keep the description short: every request to a model pays for
    /// it.
    pub const fn mcp(self, description: &'static str) -> Self {
        Self { mcp_help: Some(description), ..self }
    }

    pub const fn mcp_name(self, name: &'static str) -> Self {
        Self { mcp_name: Some(name), ..self }
    }

    pub const fn required_by_mcp(self) -> Self {
        Self { is_required_by_mcp: true, ..self }
    }

    pub const fn single_over_mcp(self) -> Self {
        Self { is_single_over_mcp: true, ..self }
    }

    pub const fn one_of(self, choices: &'static [&'static str]) -> Self {
        Self { choices, ..self }
    }

    /// Completes a declaration with what follows from the field's name and type.
    pub const fn for_field<T: ArgumentType>(self, name: &'static str) -> Self {
        let kind = match (T::KIND, self.kind) {
            (implied, Kind::Text) => implied,
            (Kind::Bytes, Kind::Path) | (Kind::Whole { .. }, Kind::Whole { .. }) => self.kind,
            _ => panic!("the declared kind does not fit the field's type"),
        };
        Self { name, kind, is_required: T::IS_REQUIRED && self.unless.is_none(), ..self }
    }
}

/// Makes a struct, and the list of its fields as [`Argument`]s.
macro_rules! arguments {
    (
        $(#[$attribute:meta])*
        $struct:ident { $($field:ident: $type:ty = $argument:expr,)* } $(+ $shared:ident: $shared_type:ident)?
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default)]
        pub struct $struct {
            $(pub $field: $type,)*
            $(#[serde(flatten)] pub $shared: $shared_type,)?
        }

        impl $struct {
            const ARGUMENTS: &[Argument] = &[$($argument.for_field::<$type>(stringify!($field)),)*];
        }
    };
}
pub(super) use arguments;

/// Makes a struct for each request, the `Op` enum of them all, and the `OPERATIONS` table. A row is
///
/// ```text
/// "OP" in SCOPE => VARIANT(STRUCT) { FIELD: TYPE = ARGUMENT, ... }
/// ```
///
/// It may end in `+ FIELD: STRUCT`, for arguments that several requests share.
macro_rules! requests {
    ($(
        $(#[$attribute:meta])*
        $name:literal in $scope:ident => $variant:ident($struct:ident) $fields:tt
            $(+ $shared:ident: $shared_type:ident)?
    )*) => {
        $(
            arguments! { $(#[$attribute])* $struct $fields $(+ $shared: $shared_type)? }

            impl From<$struct> for Op {
                fn from(request: $struct) -> Self {
                    Self::$variant(request)
                }
            }

            impl RequestType for $struct {
                const OPERATION: &'static Operation = &Operation {
                    name: $name,
                    scope: Scope::$scope,
                    own_arguments: Self::ARGUMENTS,
                    shared_arguments: requests!(@shared $($shared_type)?),
                    from_fields: |fields| serde_json::from_value(fields).map(Op::$variant),
                };
            }
        )*

        /// A request of any kind. It serializes as its fields alone.
        #[derive(Clone, Debug, PartialEq, serde::Serialize)]
        #[serde(untagged)]
        pub enum Op { $($variant($struct),)* }

        impl Op {
            pub fn operation(&self) -> &'static Operation {
                match self { $(Self::$variant(_) => $struct::OPERATION,)* }
            }
        }

        pub static OPERATIONS: &[&Operation] = &[$($struct::OPERATION,)*];
    };
    (@shared) => { &[] };
    (@shared $struct:ident) => { $struct::ARGUMENTS };
}
pub(super) use requests;
