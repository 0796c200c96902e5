//! Serves the tools over MCP on standard input and output. Only this file, `roots` and `transport`
//! use rmcp.

mod arguments;
mod calls;
pub mod definitions;
mod error;
mod habits;
mod jobs;
mod link;
mod news;
pub mod parameters;
mod roots;
mod sessions;
mod transport;

use std::sync::Arc;
use std::time::{Duration, Instant};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, MetaObject, PaginatedRequestParams, ProgressNotificationParam,
    ServerCapabilities, ServerConfig, ToolAnnotations,
};
use rmcp::service::{NotificationContext, RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use self::arguments::Arguments;
use self::calls::Calls;
use self::error::McpError;
use self::parameters::McpTool;
use self::roots::Roots;
use crate::config::{Config, Via, hosts};
use crate::failure::Failure;
use crate::options::Settings;
use crate::output::notes::CallNote;
use crate::output::{CapUnit, status};
use crate::stats;
use crate::text::shorten;

const PROGRESS_EVERY: Duration = Duration::from_secs(2);

/// How long the server goes on after its input has ended. That lets a script that pipes its
/// requests in get the quick answers, but is too short to keep a command running for long.
const LAST_ANSWERS: Duration = Duration::from_secs(1);

struct Server {
    config: Config,
    calls: Calls,
    roots: Roots,
}

/// Serves until the client disconnects. Its commands and sessions then end, as our connections to
/// them close.
pub fn serve(config: Config, reply_after: Option<Duration>) -> Result<(), Failure> {
    Failure::unless_sockets_work()?;
    let server = Server { config, calls: Calls::new(reply_after), roots: Roots::default() };
    // One thread, since a worker dies with the thread that started it.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(Failure::cannot("start the server"))?;
    let served = runtime.block_on(async {
        let (transport, streams) = transport::open();
        let service = async {
            let failed = |error: &dyn std::fmt::Display| {
                Failure::from(McpError::Connection { problem: error.to_string() })
            };
            let served = match server.serve(transport).await {
                Ok(running) => running.waiting().await.map(drop).map_err(|error| failed(&error)),
                // A client may leave after `server/discover`, or without a word.
                Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                Err(error) => Err(failed(&error)),
            };
            streams.flushed().await;
            served
        };
        tokio::select! {
            served = service => served,
            () = async { streams.input_ended().await; tokio::time::sleep(LAST_ANSWERS).await } => Ok(()),
        }
    });
    // Do not wait for the runtime's tasks, since a read of standard input cannot be cancelled.
    runtime.shutdown_background();
    served
}

impl Server {
    fn settings(&self, tool: McpTool, context: &RequestContext<RoleServer>) -> Settings {
        let client_name = context.client_info().map(|client| client.name).unwrap_or_default();
        self.config.settings(tool.tool(), Via::Mcp { client_name: &client_name })
    }
}

async fn report_progress(context: &RequestContext<RoleServer>) -> std::convert::Infallible {
    let Some(token) = context.meta.get_progress_token() else {
        return std::future::pending().await;
    };
    let started = Instant::now();
    loop {
        tokio::time::sleep(PROGRESS_EVERY).await;
        let progress =
            ProgressNotificationParam::new(token.clone(), started.elapsed().as_secs() as f64);
        // This fails only if the client has disconnected.
        let _ = context.peer.notify_progress(progress).await;
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_tools().build();
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("tailcap", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let of_bash = self.settings(McpTool::Bash, &context);
        let tools = McpTool::ALL.map(|tool| {
            let settings = self.settings(tool, &context);
            let definition =
                definitions::of(tool, &settings, &of_bash, self.calls.reply_after(&of_bash));
            let mut listed = rmcp::model::Tool::new(
                tool.name(),
                definition.description,
                Arc::new(definition.schema),
            );
            let size =
                hosts::declared_size(&settings).map(|(key, size)| (key.to_owned(), size.into()));
            listed.meta = size.map(|size| MetaObject([size].into_iter().collect()));
            let annotations = ToolAnnotations::new().read_only(definition.is_read_only);
            // Unless it says otherwise, a tool is taken to reach anything and to destroy anything.
            listed.with_annotations(if definition.is_read_only {
                annotations.open_world(false)
            } else {
                annotations
            })
        });
        Ok(ListToolsResult::with_all_items(tools.into()))
    }

    async fn on_roots_list_changed(&self, _: NotificationContext<RoleServer>) {
        self.roots.forget();
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = McpTool::ALL.into_iter().find(|tool| tool.name() == request.name) else {
            let known = McpTool::ALL.map(McpTool::name).join(", ");
            return Err(ErrorData::invalid_params(
                format!("no tool `{}`; there are {known}", shorten(&request.name, 60)),
                None,
            ));
        };
        let workspace = match self.roots.follow(&request, &context).await {
            Ok(workspace) => workspace,
            Err(question) => return Ok(CallToolResponse::InputRequired(*question)),
        };
        let settings = self.settings(tool, &context);
        let arguments = request.arguments.unwrap_or_default();
        let named = stats::SpillNames::in_text(
            &arguments.values().filter_map(|it| it.as_str()).collect::<Vec<_>>().join(" "),
        );
        let call = async {
            self.calls.call(tool, Arguments::new(arguments, tool)?, &settings, &workspace).await
        };
        // Dropping a call closes its connection, and that ends its command.
        let answer = tokio::select! {
            biased;
            () = context.ct.cancelled() => Err(McpError::Cancelled.into()),
            answer = call => answer,
            never = report_progress(&context) => match never {},
        };
        let image = answer.as_ref().ok().and_then(|reply| reply.extent().image.clone());
        let image = image.and_then(|image| Some(ContentBlock::image(image.data?, image.mime_type)));
        let (text, is_error) = match answer {
            Ok(mut reply) => {
                self.calls
                    .tell_news(&settings, |note| reply.add_late(&note, &settings.limits))
                    .await;
                if settings.stats {
                    stats::record(tool.tool(), &reply, &named);
                }
                // A failed command is a normal result. Some hosts would cut it again if it were
                // marked as an error.
                let is_refusal = !matches!(tool, McpTool::Bash | McpTool::Session)
                    && reply.outcome().status() == status::TOOL_ERROR;
                (reply.into_text(), is_refusal)
            }
            Err(failure) => {
                let room = settings.limits.cap_left(CapUnit::Bytes, true);
                let mut text = shorten(&failure.masked(&settings).bounded().message, room);
                let tell = |note: CallNote| {
                    let longer = format!("{text}\n[{}]", note.words(&settings.limits.hints));
                    // The client does not read the answer to a call that it has cancelled.
                    let is_told = longer.len() <= room && !context.ct.is_cancelled();
                    if is_told {
                        text = longer;
                    }
                    is_told
                };
                self.calls.tell_news(&settings, tell).await;
                (text, true)
            }
        };
        let structured =
            if hosts::would_reject(&settings, &text) { Some(serde_json::json!({})) } else { None };
        let content = [ContentBlock::text(text)].into_iter().chain(image).collect();
        let mut result = if is_error {
            CallToolResult::error(content)
        } else {
            CallToolResult::success(content)
        };
        result.structured_content = structured;
        Ok(result.into())
    }
}
