//! The forms in which real tools print failures. The first form that matches a line decides.

use super::Link::{BlameRemark, Next, NextTest, Previous, Remark, Traceback};
use super::Rank::{Consequence, Diagnostic, FailedTest, Log, Runtime};
use super::{Form, form, unshown};

/// What tools put before each line of output that they relay.
pub(in crate::output::causes) const WRAPPER: &str = r"(?x)^(?:
      \#\d+\ \d+\.\d+\x20                   # docker build
    | \d{4}-\d\d-\d\dT[\d:.]+Z\x20          # CI logs
    | [a-z][\w.-]*[-_]\d+\ +\|\x20          # docker compose
    | [@a-z][\w/.-]*[:\ ](?:build|test|lint|typecheck):\x20  # turbo, pnpm
    | \[\d+\]\x20                           # concurrently
    | \ *cargo:warning=                     # build scripts
    | npm\ (?:error|ERR!)\x20
    | remote:\x20
    | \xe2\x94\x82\x20                      # terraform's frame
)";

/// Source code that a diagnostic quotes, which may say anything.
pub(in crate::output::causes) const QUOTED_SOURCE: &str = r"^(?:\[\w+\])?[ >]*\d+ *(?:\||│)";

/// Diagnostics that set off others, in lower case. They are preferred when places are short.
pub(in crate::output::causes) const ORIGIN_PHRASES: &[&str] = &[
    "cannot find module",
    "could not resolve",
    "does not exist",
    "fatal error",
    "file not found",
    "has no exported member",
    "import-not-found",
    "no module named",
    "no such file",
    "no such module",
    "syntax error",
    "syntaxerror",
    "unresolved import",
];

/// Files whose tools print a position and a message, and no severity.
const POSITION_ONLY_FILES: &[&str] = &[".pyx:", ".pxd:", ".proto:", ".yml:", ".yaml:", ".toml:"];

#[rustfmt::skip]
pub(in crate::output::causes) const FORMS: &[Form] = &[
    // Lines that look like errors and are none.
    unshown(&["(ignored)"], r"\] Error \d+ \(ignored\)"),
    unshown(&["# TODO"], r"^\s*not ok .*# TODO"),

    // Lines that end a failed test's report.
    unshown(&["=== RUN", "=== CONT", "=== NAME"], r"^=== ").link(NextTest),
    unshown(&["--- PASS", "--- SKIP", "✔ ", "✓ ", "# Subtest: "], r"^\s*(?:--- |✔|✓|# Subtest)").link(NextTest),

    // Summaries, which have the shape of a diagnostic. cargo, gcc, clang, pip, git, yarn.
    form(Consequence, &["error: "], r"^\s*error: (?:could not compile|aborting due|(?:doc)?test failed|\d+ targets? failed|build failed|linking with|failed to (?:run custom build|push some)|subprocess-exited|metadata-generation|command .* failed|[Rr]ecipe .* failed|script .* exited)"),
    form(Consequence, &["error: ld returned", "error: linker command", "error: too many errors"], r"^\s*\S+: (?:fatal )?error: "),
    form(Consequence, &["error Command failed", "ELIFECYCLE"], r"^\W*(?:error|ELIFECYCLE)\b"),
    // make, ninja.
    form(Diagnostic, &["*** "], r"^\S+: \*\*\* .*(?:Stop\.$|No rule to make)"),
    form(Runtime, &["] Segmentation fault", "] Aborted", "] Killed"], r"^\S*make\S*: \*\*\* \["),
    form(Consequence, &["*** ["], r"^\S*make\S*: \*\*\* \[").link(Previous(Consequence)),
    unshown(&["Entering directory", "Leaving directory", "Waiting for unfinished"], r"^\S*make\S*: "),

    // Compilers. Go comes first, because what its tests log can have any shape.
    unshown(&[".go:"], r"^\s+\S+\.go:\d+: \S").link(Remark),
    form(Diagnostic, &[".go:"], r"^(?:vet: )?\S+\.go:\d+:\d+: "),
    // GHC and CMake put the message under a header.
    form(Diagnostic, &[": error:"], r"^\S+: error:(?: \[[^\]]*\])*$").link(Next(Diagnostic)),
    form(Diagnostic, &["CMake Error"], r"^\s*CMake Error.*:$").link(Next(Diagnostic)),
    form(Diagnostic, &["CMake Error"], r"^\s*CMake Error"),
    // gcc, clang, javac, swiftc, mypy, dart, as, UBSan, and any `tool: error:`.
    form(Diagnostic, &["error: ", "Error: "], r#"^\s*(?:= note: )?(?:\[\w+\] )?(?:[^\s"']+|[\w/.][^:"'(]*:\d+(?::\d+)?): (?:(?:fatal |runtime |internal compiler |syntax |parse )?error|(?:Fatal )?Error): "#),
    // tsc, MSVC, dotnet, pyright.
    form(Diagnostic, &["error "], r"(?:^|[:-] )(?:fatal )?error [A-Z]{1,7}\d{3,5} ?: "),
    form(Diagnostic, &[" - error: ", ": error : "], r"^\s*\S+(?::\d+ - error|\): error ): "),
    // rustc, and the many tools that copy its style.
    form(Diagnostic, &["error: ", "error["], r"^(?:error|\s*error\[[\w-]+\]): \S"),
    // Indented, it is a nested build's error or a field of a TAP report, unless an object is dumped.
    unshown(&["error: |"], r"^\s+error: \|-?$").link(Next(Runtime)),
    unshown(&["error: null", "error: undefined", "error: false"], r"^\s+error: \w+$"),
    form(Runtime, &["error: "], r"^\s+error: .*[^,{\[]$"),
    // kotlinc, Maven's compiler, sbt, Scala 3.
    form(Diagnostic, &[".kt:", ".kts:"], r"^e: "),
    form(Diagnostic, &["[ERROR] ", "[error] "], r"^\[(?:ERROR|error)\] +\S+\.\w+:(?:\[\d+,\d+\]|\d+:\d+:) "),
    form(Diagnostic, &["Error: "], r"^(?:\[error\] )?-- (?:\[E\d+\] )?[\w ]*Error: "),
    // Cython, protoc, linters of configuration.
    unshown(POSITION_ONLY_FILES, r"^\S+:\d+:\d+: (?:warning|note)"),
    form(Runtime, POSITION_ONLY_FILES, r"^\S+:\d+:\d+: "),
    // Linkers.
    form(Diagnostic, &["undefined reference to ", "multiple definition of "], r": (?:undefined reference to|multiple definition of) [`'\xe2]"),
    form(Diagnostic, &["ld: ", "ld.gold: ", "ld.bfd: "], r"\bld(?:\.\w+)?: (?:cannot |library .*not found|unrecognized |.*: (?:relocation|file format not))"),
    form(Diagnostic, &["Undefined symbols for"], r"^Undefined symbols for").link(Next(Diagnostic)),
    // LaTeX, esbuild, webpack, Vite, Next.js, Elixir.
    form(Diagnostic, &["! LaTeX", "! Package", "! Undefined", "! Missing", "! Extra", "! Too many", "! Misplaced", "! File ended", "! Paragraph", "! I can't"], r"^! "),
    form(Diagnostic, &["[ERROR] "], r"^(?:✘|X) \[ERROR\] "),
    form(Consequence, &["ERROR in "], r"^(?:\[tsl\] )?ERROR in \S").link(Next(Diagnostic)),
    unshown(&["error during build:", "Build failed with "], r"^\s*(?:error during build|Build failed with \d+ errors?):$").link(Next(Diagnostic)),
    form(Diagnostic, &["Module not found: ", "Type error: ", "Syntax error: "], r"^(?:Module not found|Type error|Syntax error): "),
    form(Runtime, &["** ("], r"^\s*\*\* \([\w.]+\) "),

    // Linters: ESLint; ruff, flake8 and pylint; ruff's full form; RuboCop; ShellCheck.
    form(Diagnostic, &[" error  "], r"^\s+\d+:\d+\s+error  "),
    form(Diagnostic, &[".py:"], r"^\S+\.py:\d+:\d+: (?:(?:E\d{4}|E9\d\d|F\d{3,4})\b|SyntaxError|invalid-syntax)"),
    form(Runtime, &[".py:"], r"^\S+\.py:\d+:\d+: [A-Z]{1,5}\d{3,4}\b"),
    unshown(&["--> "], r"^\s*--> \S").after(r"^(?:F8\d\d |E9\d\d |invalid-syntax: )").link(Previous(Diagnostic)),
    unshown(&["--> "], r"^\s*--> \S").after(r"^[A-Z]{1,5}\d{3,4} ").link(Previous(Runtime)),
    form(Diagnostic, &[": E: ", ": F: "], r"^\S+:\d+:\d+: [EF]: "),
    form(Diagnostic, &["(error): "], r"\^-*\^? SC\d+ \(error\): "),

    // pytest.
    form(Diagnostic, &["E   "], r"^E {3,}(?:assert |Failed: |fixture '|(?:\w+\.)*(?:[A-Z]\w*[a-z][A-Z]\w*|\w*(?:Error|Exception))(?:: |$)|(?:\w+\.)+\w+: )"),
    // unittest.
    form(FailedTest, &["FAIL: ", "ERROR: "], r"^(?:FAIL|ERROR): \w+ \([\w.]+\)"),
    // doctest.
    form(FailedTest, &["Failed example:"], r"^Failed example:$").link(Next(Diagnostic)),
    // go test, testify.
    form(FailedTest, &["--- FAIL: "], r"^\s*--- FAIL: ").link(BlameRemark),
    form(Diagnostic, &["Error:  "], r"^\s+Error: +\t"),
    // Rust's panics, with the message on the next line or, before 1.73, on the same.
    form(Runtime, &["panicked at "], r"^\s*thread '.*panicked at \S+:$").link(Next(Diagnostic)),
    form(Diagnostic, &["panicked at ", "has overflowed its"], r"^\s*thread '"),
    form(FailedTest, &[" stdout ----"], r"^---- .* stdout ----$"),
    // Jest.
    unshown(&["● "], r"^\s*● (?:Console|Validation Warning|Deprecation Warning)").link(NextTest),
    form(FailedTest, &["● "], r"^  ● \S").link(Next(Diagnostic)),
    // Jasmine.
    unshown(&["Message:"], r"^  Message:$").after(r"^\d+\) ").link(Next(Diagnostic)),
    // RSpec, Minitest, PHPUnit.
    form(Diagnostic, &["Failure/Error:"], r"^\s+Failure/Error: \S").link(Next(Diagnostic)),
    form(FailedTest, &["#test_"], r"^[\w:]+#test_.*:$").link(Next(Diagnostic)),
    form(FailedTest, &["Test::"], r"^\d+\) [\w\\]+::\w").link(Next(Diagnostic)),
    // Mocha, RSpec and ExUnit number their failures.
    form(FailedTest, &["  1) ", "  2) ", "  3) ", "  4) ", "  5) "], r"^ +\d\) \S"),
    // Surefire, Gradle, dotnet test.
    form(FailedTest, &["<<< FAILURE!", "<<< ERROR!"], r"Tests run: "),
    form(FailedTest, &["<<< FAILURE!", "<<< ERROR!"], r"!$").link(Next(Diagnostic)),
    form(Diagnostic, &["[ERROR]   "], r"^\[ERROR\]   [\w.$>]+:\d+\S* \S"),
    form(FailedTest, &["FAILED"], r"^[\w.]+ > .* FAILED$").link(Next(Diagnostic)),
    unshown(&["Error Message:"], r"^\s+Error Message:$").link(Next(Diagnostic)),
    // TAP: node --test, Test::More, bats.
    form(FailedTest, &["not ok "], r"^\s*not ok \d"),
    form(Diagnostic, &["#   Failed test"], r"^\s*#   Failed test"),
    // GoogleTest, Catch2, Boost.Test.
    form(FailedTest, &[": Failure", ": FAILED:"], r"^\S+:\d+: (?:Failure|FAILED:)$").link(Next(Diagnostic)),
    // Status lines of test runners. No report follows those of pytest, cargo and unittest.
    form(FailedTest, &["FAILED"], r"^(?:FAILED \S+::|\S+::.* FAILED\b|test .* \.\.\. FAILED|\[  FAILED  \] \w+[./]|\[gw\d+\] .* FAILED )").link(NextTest),
    form(FailedTest, &["... FAIL", "... ERROR"], r"\) \.\.\. (?:FAIL|ERROR)$").link(NextTest),
    form(FailedTest, &["  Failed "], r"^  Failed \S.* \[.*s\]$"),
    form(FailedTest, &["FAIL"], r"^\s*FAIL(?::| \[)? +\S"),
    form(FailedTest, &["***Failed", "***Exception", "***Timeout"], r"Test +#\d+: "),
    form(FailedTest, &["✖ ", "✕ ", "✗ ", "✘ ", " × "], r"^\s*(?:✖|✕|✗|✘|×) \D"),

    // Crashes: sanitizers, Valgrind, assert, the C++ and Go runtimes, signals.
    form(Diagnostic, &["Sanitizer: "], r"^(?:==\d+== ?ERROR|WARNING|SUMMARY): \w+Sanitizer: "),
    form(Diagnostic, &["== Invalid ", "== Conditional jump", "== Use of uninit", "== Mismatched free", "== Syscall param", "== Process terminating", "are definitely lost"], r"^==\d+== "),
    form(Diagnostic, &["Assertion "], r"^\S+: .*: Assertion .* failed\.$|^Assertion failed: "),
    form(Diagnostic, &["] Check failed: "], r"^(?:F\d|\[FATAL)"),
    form(Diagnostic, &["error while loading shared", "symbol lookup error"], r"^\S+: (?:error while|symbol lookup)"),
    form(Diagnostic, &["terminate called", "what():  "], r"^(?:terminate called |  what\(\):  )"),
    form(Diagnostic, &["panic: ", "fatal error: ", "DATA RACE", "Fatal Python error", "FATAL ERROR: "], r"^(?:panic: |fatal error: |WARNING: DATA RACE|Fatal Python error|FATAL ERROR: )"),
    form(Diagnostic, &["Segmentation fault", "(core dumped)"], r"^(?:\S+: line \d+: +\d+ )?(?:Segmentation fault|[A-Z][a-z ]+\(core dumped\))"),
    form(Diagnostic, &["double free", "free(): ", "malloc(): ", "*** stack smashing", "*** buffer overflow"], r"^(?:double free|free\(\): |malloc\(\): |\*\*\* )"),

    // Exceptions: Python; the JVM and .NET; JavaScript; Ruby; PHP; R; Julia; Lua; Perl.
    unshown(&["Traceback (most"], r"^\s*Traceback \(most recent call last\):").link(Traceback),
    form(Diagnostic, &["Exception in thread \"main\"", "Unhandled exception. "], r"^(?:Exception in|Unhandled)"),
    form(Diagnostic, &["AssertionError", "AssertionFailedError", "ComparisonFailure"], r"^\s*(?:\w+\.)*(?:Assertion(?:Failed)?Error|ComparisonFailure)(?: \[\w+\])?(?::|$)"),
    form(Runtime, &["Caused by: "], r"^\s*Caused by: \S"),
    unshown(&["Caused by:"], r"^Caused by:$").link(Next(Runtime)),
    form(Runtime, &["Error", "Exception"], r#"^\s*(?:# |\| |Uncaught |\[cause\]: |Exception in thread ".*" )?(?:[\w$]+(?:\.|::|\\))*(?:[A-Z][\w$]*)?(?:Error|Exception)(?: \[\w+\])?: +\S|^(?:\w+\.)+\w+(?:Error|Exception)$"#),
    form(Diagnostic, &[":in `", ":in '", "(SyntaxError)"], r"^(?:\S+: )?\S+:\d+:(?:in .*:)? .* \([A-Z][\w:]+\)$"),
    form(Diagnostic, &["Fatal error: ", "Parse error: "], r"^(?:PHP |\S+:\d+: )?(?:Fatal|Parse) error: "),
    form(Runtime, &["Error in "], r"^Error in [\w.]+\(.*\) :"),
    form(Diagnostic, &["ERROR: LoadError"], r"^ERROR: "),
    form(Diagnostic, &[".lua:"], r"^lua[\w.]*: \S+:\d+: "),
    form(Diagnostic, &["Can't locate ", "syntax error at ", "Global symbol ", "Undefined subroutine ", "Can't call method", "Can't use ", "Illegal division", "Died at "], r"^[A-Zs].* at \S+ line \d+"),
    unshown(&["Use of uninitialized", "redefined at ", "isn't numeric", "Wide character"], r" at \S+ line \d+"),
    form(Runtime, &[" line "], r"^[^\s#].* at \S+ line \d+(?:, <\w*> line \d+)?\.$"),

    // Build tools and package managers: Gradle, Maven, Meson, Bazel, pip, npm, apt, Ansible.
    unshown(&["* What went wrong:"], r"^\* What went wrong:").link(Next(Runtime)),
    form(Runtime, &["> Could not "], r"^\s*> Could not "),
    form(Consequence, &["[ERROR] Failed to execute"], r"Compilation failure|There (?:are|were) test failures"),
    form(Diagnostic, &["[ERROR] "], r"^\[ERROR\] +(?:Failed to execute goal|Non-resolvable|Plugin .* could not)"),
    form(Diagnostic, &["ninja: "], r"^ninja: (?:error|fatal): "),
    form(Diagnostic, &["ERROR: "], r"^(?:\S+:\d+:\d+: ERROR: |ERROR: (?:\S+:\d+:\d+: |Could not (?:find|install|open)|No matching dist|Cannot install|failed to solve))"),
    form(Runtime, &["npm error ", "npm ERR! "], r"^(?:code E[A-Z\d]+$|ERESOLVE |notarget No |404 Not Found|Missing script|enoent Could|Could not resolve|Cannot )"),
    form(Diagnostic, &["ERR_PNPM_"], r"^\W*ERR_PNPM_"),
    form(Diagnostic, &["E: Unable", "E: Failed", "E: Could", "E: Package", "E: Unmet", "E: Sub-process", "dpkg: error"], r"^(?:E|dpkg): "),
    form(Diagnostic, &["FAILED! =>", "UNREACHABLE! =>"], r"^fatal: \["),
    // git, psql, MySQL.
    form(Diagnostic, &["CONFLICT (", "! [rejected]", "! [remote rejected]"], r"^(?:CONFLICT \(| ! \[)"),
    form(Runtime, &["fatal: "], r"^\s*fatal: \S+ \S"),
    form(Diagnostic, &["ERROR:  ", ") at line "], r"^(?:psql:\S+ ERROR:  |ERROR \d+ \(\w+\) at line )"),
    // Shells, and any `tool: what: reason`.
    form(Runtime, &[": line "], r"^\S+: (?:-c: |eval: )?line \d+: "),
    form(Runtime, &["not found", "No such file or", "Permission denied", "No space left", "Connection refused", "Read-only file", "Is a directory", "Not a directory", "Cannot allocate", "Address already in", "Syntax error"], r"^[\w./+-]+: (?:.*: )?(?:(?:command )?not found$|No such file or|Permission denied|No space left|Connection refused|Read-only file|Is a directory|Not a directory|Cannot allocate|Address already in|Syntax error)"),
    form(Runtime, &["sh: "], r"^\S*sh: \d+: "),
    form(Runtime, &["zsh:"], r"^zsh:\d+: "),
    form(Diagnostic, &["No module named ", "can't open file "], r"^\S*python[\d.]*: "),
    form(Runtime, &[": cannot ", ": failed to ", ": unrecognized option", ": invalid option"], r"^[a-z][\w.-]*: (?:(?:cannot|failed to) [a-z ]+ (?:'|\xe2).*: |unrecognized option|invalid option)"),
    form(Runtime, &["curl: ("], r"^curl: \(\d+\) "),

    // What is left says only that something failed.
    form(Consequence, &["FAILED", "FAILURE"], r"^(?:FAILED: |BUILD FAILED|FAILURE: |> Task \S+ FAILED|\[INFO\] BUILD FAILURE|test result: FAILED)"),
    form(Consequence, &["FAIL\t"], r"^FAIL\t"),
    form(Runtime, &["FATAL", "CRITICAL"], r"^(?:[\d\[]\S* +){0,3}\[?(?:FATAL|CRITICAL)[\]: ]"),
    // Common utilities sign only their complaints, which scripts often ignore.
    form(Log, &["sed: ", "tar: ", "awk: ", "gzip: ", "find: ", "xargs: ", "rsync: ", "patch: ", "ssh: ", "docker: "], r"^(?:sed|tar|awk|gzip|find|xargs|rsync|patch|ssh|docker): "),
    form(Log, &["ERROR", "SEVERE"], r"^\s*(?:[\d\[]\S* +(?:- )?){0,4}(?:\S+ - )?\[?(?:ERROR|SEVERE)[\]: ].*\w"),
    form(Log, &["[error]", "=error", "=ERROR", "=fatal", "\"error\"", "\"ERROR\"", "\"fatal\""], r#"^(?:\d\S* ){0,2}\[error\] +\w|\blevel=(?:error|ERROR|fatal)\b|"(?:level|severity)": ?"(?:error|ERROR|fatal)""#),
];
