//! The rules for the formats in which real tools print failures. The first rule that matches a line
//! is used.

use super::rule::Link::{BlameTestLog, Next, NextTest, Previous, TestLog, Traceback};
use super::rule::Rank::{Consequence, Diagnostic, FailedTest, Log, Runtime};
use super::rule::{Rule, hidden, rule};

/// The prefixes that tools add to each line of output that they relay.
pub(in crate::digest::causes) const RELAY_PREFIX: &str = r"(?x)^(?:
      \#\d+\ \d+\.\d+\x20                   # docker build
    | \[?\d{4}-\d\d-\d\dT[\d:.]+Z\]?(?:\ |$)  # CI logs
    | (?:\d\d:\d\d:\d\d\ |\d+\|)?[a-z][\w.-]*\ +\|(?:\ |$)  # docker compose, foreman, pm2
    | [@a-z][\w/.-]*[:\ ](?:build|test|lint|typecheck|check|dev|start|e2e)(?::\w+)?:(?:\ |$)  # turbo, pnpm
    | @[\w.-]+/[\w.:-]+:(?:\ |$)            # lerna, nx
    | \[[\w@][\w@/.:-]{0,60}\ *\](?:\ |$)     # concurrently, npm-run-all, kubectl
    | \ *cargo:warning=                     # build scripts
    | npm\ (?:error|ERR!)\x20
    | remote:\x20
    | \xe2\x94\x82\x20                      # terraform's frame
)";

/// A tag that looks like such a prefix, but is part of the line's own form.
pub(in crate::digest::causes) const OWN_TAG: &str = r"(?i)^\[(?:err(?:or)?|warn(?:ing)?|info|debug|trace|fatal|critical|severe|notice|ok|pass(?:ed)?|fail(?:ed|ure)?|skip(?:ped)?|gw\d+|\d+/\d+|tsl|cause) *\]";

/// Matches source code quoted in a diagnostic. Such a line may contain anything, so it never counts
/// as an error.
pub(in crate::digest::causes) const QUOTED_SOURCE: &str = r"^(?:\[\w+\])?[ >]*\d+ *(?:\||│)";

/// Phrases, in lower case, of diagnostics that tend to cause other errors. Lines with one are
/// preferred when not all can be shown.
pub(in crate::digest::causes) const ROOT_CAUSE_PHRASES: &[&str] = &[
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

/// The extensions of files whose tools print a position and a message, but no severity.
const POSITION_ONLY_FILES: &[&str] = &[".pyx:", ".pxd:", ".proto:", ".yml:", ".yaml:", ".toml:"];

/// The word for an error in the languages that compilers are translated into.
#[rustfmt::skip]
const TRANSLATED_ERROR: &[&str] = &[
    "ehler", "rreur", "errore", " erro:", " erro fatal", "fout:", " fel:", "fejl", "virhe", "hata:", "chyba", "hiba:", "eroare",
    "błąd", "lỗi", "ошибка", "помилка", "грешка", "σφάλμα", "错误", "錯誤", "エラー", "오류",
];

#[rustfmt::skip]
pub(in crate::digest::causes) const RULES: &[Rule] = &[
    // Lines that look like errors but are not.
    hidden(&["(ignored)"], r"\] Error \d+ \(ignored\)"),
    hidden(&["# TODO"], r"^\s*not ok .*# TODO"),

    // Lines that end a failed test's report.
    hidden(&["=== RUN", "=== CONT", "=== NAME"], r"^=== ").link(NextTest),
    hidden(&["--- PASS", "--- SKIP", "✔ ", "✓ ", "# Subtest: "], r"^\s*(?:--- |✔|✓|# Subtest)").link(NextTest),

    // Summaries that look like diagnostics: cargo, gcc, clang, pip, git, yarn.
    rule(Consequence, &["error: "], r"^\s*error: (?:could not compile|aborting due|(?:doc)?test failed|\d+ targets? failed|build failed|linking with|failed to (?:run custom build|push some)|subprocess-exited|metadata-generation|command .* failed|[Rr]ecipe .* failed|script .* exited)"),
    rule(Consequence, &["error: ld returned", "error: linker command", "error: too many errors"], r"^\s*\S+: (?:fatal )?error: "),
    rule(Consequence, &["error Command failed", "ELIFECYCLE"], r"^\W*(?:error|ELIFECYCLE)\b"),
    // make, ninja.
    rule(Diagnostic, &["*** "], r"^\S+: \*\*\* .*(?:Stop\.$|No rule to make)"),
    rule(Runtime, &["] Segmentation fault", "] Aborted", "] Killed"], r"^\S*make\S*: \*\*\* \["),
    rule(Consequence, &["*** ["], r"^\S*make\S*: \*\*\* \[").link(Previous(Consequence)),
    hidden(&["Entering directory", "Leaving directory", "Waiting for unfinished"], r"^\S*make\S*: "),

    // Compilers. Go comes first, because what its tests log can have any shape.
    hidden(&[".go:"], r"^\s+\S+\.go:\d+: \S").link(TestLog),
    rule(Diagnostic, &[".go:"], r"^(?:vet: )?\S+\.go:\d+:\d+: "),
    // GHC and CMake put the message under a header.
    rule(Diagnostic, &[": error:"], r"^\S+: error:(?: \[[^\]]*\])*$").link(Next(Diagnostic)),
    rule(Diagnostic, &["CMake Error"], r"^\s*CMake Error.*:$").link(Next(Diagnostic)),
    rule(Diagnostic, &["CMake Error"], r"^\s*CMake Error"),
    // gcc, clang, javac, swiftc, mypy, dart, as, UBSan, and any `tool: error:`.
    rule(Diagnostic, &["error: ", "Error: "], r#"^\s*(?:= note: )?(?:\[\w+\] )?(?:[^\s"']+|[\w/.][^:"'(]*:\d+(?::\d+)?): (?:(?:fatal |runtime |internal compiler |syntax |parse )?error|(?:Fatal )?Error): "#),
    // The same compilers in other languages.
    rule(Diagnostic, TRANSLATED_ERROR, r"^\S[^:]*:\d+(?::\d+)?(?::|：) ?(?:\S+ )?(?:[Ff]ehler|[Ee]rreur|errore|[Ee]rro|fout|fel|fejl|virhe|hata|chyba|hiba|eroare|błąd|lỗi|ошибка|помилка|грешка|σφάλμα|(?:致命|严重|嚴重)?(?:错误|錯誤)|(?:致命的)?エラー|오류)(?: fatale?)?(?: |\xc2\xa0)?(?::|：)"),
    // tsc, MSVC, dotnet, pyright.
    rule(Diagnostic, &["error "], r"(?:^|[:-] )(?:fatal )?error [A-Z]{1,7}\d{3,5} ?: "),
    rule(Diagnostic, &[" - error: ", ": error : "], r"^\s*\S+(?::\d+ - error|\): error ): "),
    // rustc, and the many tools that copy its style.
    rule(Diagnostic, &["error: ", "error["], r"^(?:error|\s*error\[[\w-]+\]): \S"),
    // An indented `error:` is a nested build's error or a field of a TAP report, unless it is part
    // of a printed object.
    hidden(&["error: |"], r"^\s+error: \|-?$").link(Next(Runtime)),
    hidden(&["error: null", "error: undefined", "error: false"], r"^\s+error: \w+$"),
    rule(Runtime, &["error: "], r"^\s+error: .*[^,{\[]$"),
    // kotlinc, Maven's compiler, sbt, Scala 3.
    rule(Diagnostic, &[".kt:", ".kts:"], r"^e: "),
    rule(Diagnostic, &["[ERROR] ", "[error] "], r"^\[(?:ERROR|error)\] +\S+\.\w+:(?:\[\d+,\d+\]|\d+:\d+:) "),
    rule(Diagnostic, &["Error: "], r"^(?:\[error\] )?-- (?:\[E\d+\] )?[\w ]*Error: "),
    // Cython, protoc, linters of configuration.
    hidden(POSITION_ONLY_FILES, r"^\S+:\d+:\d+: (?:warning|note)"),
    rule(Runtime, POSITION_ONLY_FILES, r"^\S+:\d+:\d+: "),
    // Linkers.
    rule(Diagnostic, &["undefined reference to ", "multiple definition of "], r": (?:undefined reference to|multiple definition of) [`'\xe2]"),
    rule(Diagnostic, &["ld: ", "ld.gold: ", "ld.bfd: "], r"\bld(?:\.\w+)?: (?:cannot |library .*not found|unrecognized |.*: (?:relocation|file format not))"),
    rule(Diagnostic, &["Undefined symbols for"], r"^Undefined symbols for").link(Next(Diagnostic)),
    // LaTeX, esbuild, webpack, Vite, Next.js, Elixir.
    rule(Diagnostic, &["! LaTeX", "! Package", "! Undefined", "! Missing", "! Extra", "! Too many", "! Misplaced", "! File ended", "! Paragraph", "! I can't"], r"^! "),
    rule(Diagnostic, &["[ERROR] "], r"^(?:✘|X) \[ERROR\] "),
    rule(Consequence, &["ERROR in "], r"^(?:\[tsl\] )?ERROR in \S").link(Next(Diagnostic)),
    hidden(&["error during build:", "Build failed with "], r"^\s*(?:error during build|Build failed with \d+ errors?):$").link(Next(Diagnostic)),
    rule(Diagnostic, &["Module not found: ", "Type error: ", "Syntax error: "], r"^(?:Module not found|Type error|Syntax error): "),
    rule(Runtime, &["** ("], r"^\s*\*\* \([\w.]+\) "),

    // Linters: ESLint; ruff, flake8 and pylint; ruff's full form; RuboCop; ShellCheck.
    rule(Diagnostic, &[" error  ", "  ✖  "], r"^\s+\d+:\d+\s+(?:error|✖)  "),
    rule(Diagnostic, &[".py:"], r"^\S+\.py:\d+:\d+: (?:(?:E\d{4}|E9\d\d|F\d{3,4})\b|SyntaxError|invalid-syntax)"),
    rule(Runtime, &[".py:"], r"^\S+\.py:\d+:\d+: [A-Z]{1,5}\d{3,4}\b"),
    hidden(&["--> "], r"^\s*--> \S").after(r"^(?:F8\d\d |E9\d\d |invalid-syntax: )").link(Previous(Diagnostic)),
    hidden(&["--> "], r"^\s*--> \S").after(r"^[A-Z]{1,5}\d{3,4} ").link(Previous(Runtime)),
    rule(Diagnostic, &[": E: ", ": F: "], r"^\S+:\d+:\d+: [EF]: "),
    rule(Diagnostic, &["(error): "], r"\^-*\^? SC\d+ \(error\): "),

    // pytest.
    rule(FailedTest, &["___ "], r"^_{3,} \S.* _{3,}$"),
    rule(Diagnostic, &["E   "], r"^E {3,}(?:assert |Failed: |fixture '|(?:\w+\.)*(?:[A-Z]\w*[a-z][A-Z]\w*|\w*(?:Error|Exception))(?:: |$)|(?:\w+\.)+\w+: )"),
    // unittest.
    rule(FailedTest, &["FAIL: ", "ERROR: "], r"^(?:FAIL|ERROR): \w+ \([\w.]+\)"),
    // doctest.
    rule(FailedTest, &["Failed example:"], r"^Failed example:$").link(Next(Diagnostic)),
    // go test, testify.
    rule(FailedTest, &["--- FAIL: "], r"^\s*--- FAIL: ").link(BlameTestLog),
    rule(Diagnostic, &["Error:  "], r"^\s+Error: +\t"),
    // Rust's panics, with the message on the next line or, before 1.73, on the same.
    rule(Runtime, &["panicked at "], r"^\s*thread '.*panicked at \S+:$").link(Next(Diagnostic)),
    rule(Diagnostic, &["panicked at ", "has overflowed its"], r"^\s*thread '"),
    rule(FailedTest, &[" stdout ----"], r"^---- .* stdout ----$"),
    // Jest.
    hidden(&["● "], r"^\s*● (?:Console|Validation Warning|Deprecation Warning)").link(NextTest),
    rule(FailedTest, &["● "], r"^  ● \S").link(Next(Diagnostic)),
    // Jasmine.
    hidden(&["Message:"], r"^  Message:$").after(r"^\d+\) ").link(Next(Diagnostic)),
    // RSpec, Minitest, PHPUnit.
    rule(Diagnostic, &["Failure/Error:"], r"^\s+Failure/Error: \S").link(Next(Diagnostic)),
    rule(FailedTest, &["#test_"], r"^[\w:]+#test_.*:$").link(Next(Diagnostic)),
    rule(FailedTest, &["Test::"], r"^\d+\) [\w\\]+::\w").link(Next(Diagnostic)),
    // Mocha, RSpec and ExUnit number their failures.
    rule(FailedTest, &["  1) ", "  2) ", "  3) ", "  4) ", "  5) "], r"^ +\d\) \S"),
    // Surefire, Gradle, dotnet test.
    rule(FailedTest, &["<<< FAILURE!", "<<< ERROR!"], r"Tests run: "),
    rule(FailedTest, &["<<< FAILURE!", "<<< ERROR!"], r"!$").link(Next(Diagnostic)),
    rule(Diagnostic, &["[ERROR]   "], r"^\[ERROR\]   [\w.$>]+:\d+\S* \S"),
    rule(FailedTest, &["FAILED"], r"^[\w.]+ > .* FAILED$").link(Next(Diagnostic)),
    hidden(&["Error Message:"], r"^\s+Error Message:$").link(Next(Diagnostic)),
    // TAP: node --test, Test::More, bats.
    rule(FailedTest, &["not ok "], r"^\s*not ok \d"),
    rule(Diagnostic, &["#   Failed test", "# Failed test"], r"^\s*# +Failed test"),
    // GoogleTest, Catch2, Boost.Test.
    rule(FailedTest, &[": Failure", ": FAILED:"], r"^\S+:\d+: (?:Failure|FAILED:)$").link(Next(Diagnostic)),
    // Status lines of test runners. No report follows those of pytest, cargo and unittest.
    rule(FailedTest, &["FAILED"], r"^(?:FAILED \S+::|\S+::.* FAILED\b|test .* \.\.\. FAILED|\[  FAILED  \] \w+[./]|\[gw\d+\] .* FAILED )").link(NextTest),
    rule(FailedTest, &["... FAIL", "... ERROR"], r"\) \.\.\. (?:FAIL|ERROR)$").link(NextTest),
    rule(FailedTest, &["(fail) "], r"^\(fail\) ").link(NextTest),
    rule(FailedTest, &["  Failed "], r"^  Failed \S.* \[.*s\]$"),
    rule(FailedTest, &["FAIL"], r"^\s*FAIL(?::| \[)? +\S"),
    rule(FailedTest, &["***Failed", "***Exception", "***Timeout"], r"Test +#\d+: "),
    rule(FailedTest, &["✖ ", "✕ ", "✗ ", "✘ ", " × "], r"^\s*(?:✖|✕|✗|✘|×) \D"),

    // Crashes: sanitizers, Valgrind, assert, the C++ and Go runtimes, signals.
    rule(Diagnostic, &["Sanitizer: "], r"(?:==\d+== ?ERROR|^WARNING|^SUMMARY): \w+Sanitizer: "),
    rule(Diagnostic, &["== Invalid ", "== Conditional jump", "== Use of uninit", "== Mismatched free", "== Syscall param", "== Process terminating", "are definitely lost"], r"^==\d+== "),
    rule(Diagnostic, &["Assertion "], r"^\S+: .*: Assertion .* failed\.$|^Assertion failed: "),
    rule(Diagnostic, &["] Check failed: "], r"^(?:F\d|\[FATAL)"),
    rule(Diagnostic, &["error while loading shared", "symbol lookup error"], r"^\S+: (?:error while|symbol lookup)"),
    rule(Diagnostic, &["terminate called", "what():  "], r"^(?:terminate called |  what\(\):  )"),
    rule(Diagnostic, &["panic: ", "fatal error: ", "DATA RACE", "Fatal Python error", "FATAL ERROR: "], r"^(?:panic: |fatal error: |WARNING: DATA RACE|Fatal Python error|FATAL ERROR: )"),
    rule(Diagnostic, &["Segmentation fault", "(core dumped)"], r"^(?:\S+: line \d+: +\d+ )?(?:Segmentation fault|[A-Z][a-z ]+\(core dumped\))"),
    rule(Diagnostic, &["double free", "free(): ", "malloc(): ", "*** stack smashing", "*** buffer overflow"], r"^(?:double free|free\(\): |malloc\(\): |\*\*\* )"),

    // Exceptions: Python; the JVM and .NET; JavaScript; Ruby; PHP; R; Julia; Lua; Perl.
    hidden(&["Traceback (most"], r"^\s*Traceback \(most recent call last\):").link(Traceback),
    rule(Diagnostic, &["Exception in thread \"main\"", "Unhandled exception. "], r"^(?:Exception in|Unhandled)"),
    rule(Diagnostic, &["AssertionError", "AssertionFailedError", "ComparisonFailure"], r"^\s*(?:\w+\.)*(?:Assertion(?:Failed)?Error|ComparisonFailure)(?: \[\w+\])?(?::|$)"),
    rule(Runtime, &["Caused by: "], r"^\s*Caused by: \S"),
    hidden(&["Caused by:"], r"^Caused by:$").link(Next(Runtime)),
    rule(Runtime, &["Error", "Exception"], r#"^\s*(?:# |\| |Uncaught |\[cause\]: |Exception in thread ".*" )?(?:[\w$]+(?:\.|::|\\))*(?:[A-Z][\w$]*)?(?:Error|Exception)(?: \[\w+\])?: +\S|^(?:\w+\.)+\w+(?:Error|Exception)$"#),
    rule(Diagnostic, &[":in `", ":in '", "(SyntaxError)"], r"^(?:\S+: )?\S+:\d+:(?:in .*:)? .* \([A-Z][\w:]+\)$"),
    rule(Diagnostic, &["Fatal error: ", "Parse error: "], r"^(?:PHP |\S+:\d+: )?(?:Fatal|Parse) error: "),
    rule(Runtime, &["Error in "], r"^Error in [\w.]+\(.*\) :"),
    rule(Diagnostic, &["ERROR: LoadError"], r"^ERROR: "),
    rule(Diagnostic, &[".lua:"], r"^lua[\w.]*: \S+:\d+: "),
    rule(Diagnostic, &["Can't locate ", "syntax error at ", "Global symbol ", "Undefined subroutine ", "Can't call method", "Can't use ", "Illegal division", "Died at "], r"^[A-Zs].* at \S+ line \d+"),
    hidden(&["Use of uninitialized", "redefined at ", "isn't numeric", "Wide character"], r" at \S+ line \d+"),
    rule(Runtime, &[" line "], r"^[^\s#].* at \S+ line \d+(?:, <\w*> line \d+)?\.$"),

    // Build tools and package managers: Gradle, Maven, Meson, Bazel, pip, npm, apt, Ansible.
    hidden(&["* What went wrong:"], r"^\* What went wrong:").link(Next(Runtime)),
    rule(Runtime, &["> Could not "], r"^\s*> Could not "),
    rule(Consequence, &["[ERROR] Failed to execute"], r"Compilation failure|There (?:are|were) test failures"),
    rule(Diagnostic, &["[ERROR] "], r"^\[ERROR\] +(?:Failed to execute goal|Non-resolvable|Plugin .* could not)"),
    rule(Diagnostic, &["ninja: "], r"^ninja: (?:error|fatal): "),
    rule(Diagnostic, &["ERROR: "], r"^(?:\S+:\d+:\d+: ERROR: |ERROR: (?:\S+:\d+:\d+: |Could not (?:find|install|open)|No matching dist|Cannot install|failed to solve))"),
    rule(Runtime, &["npm error ", "npm ERR! "], r"^(?:code E[A-Z\d]+$|ERESOLVE |notarget No |404 Not Found|Missing script|enoent Could|Could not resolve|Cannot )"),
    rule(Diagnostic, &["ERR_PNPM_"], r"^\W*ERR_PNPM_"),
    rule(Diagnostic, &["E: Unable", "E: Failed", "E: Could", "E: Package", "E: Unmet", "E: Sub-process", "dpkg: error"], r"^(?:E|dpkg): "),
    rule(Diagnostic, &["FAILED! =>", "UNREACHABLE! =>"], r"^fatal: \["),
    // git, psql, MySQL.
    rule(Diagnostic, &["CONFLICT (", "! [rejected]", "! [remote rejected]"], r"^(?:CONFLICT \(| ! \[)"),
    rule(Runtime, &["fatal: "], r"^\s*fatal: \S+ \S"),
    rule(Diagnostic, &["ERROR:  ", ") at line "], r"^(?:psql:\S+ ERROR:  |ERROR \d+ \(\w+\) at line )"),
    // Shells, and any `tool: what: reason`.
    rule(Runtime, &[": line "], r"^\S+: (?:-c: |eval: )?line \d+: "),
    rule(Runtime, &["not found", "No such file or", "Permission denied", "No space left", "Connection refused", "Read-only file", "Is a directory", "Not a directory", "Cannot allocate", "Address already in", "Syntax error"], r"^[\w./+-]+: (?:.*: )?(?:(?:command )?not found$|No such file or|Permission denied|No space left|Connection refused|Read-only file|Is a directory|Not a directory|Cannot allocate|Address already in|Syntax error)"),
    rule(Runtime, &["sh: "], r"^\S*sh: \d+: "),
    rule(Runtime, &["zsh:"], r"^zsh:\d+: "),
    rule(Diagnostic, &["No module named ", "can't open file "], r"^\S*python[\d.]*: "),
    rule(Runtime, &[": cannot ", ": failed to ", ": unrecognized option", ": invalid option"], r"^[a-z][\w.-]*: (?:(?:cannot|failed to) [a-z ]+ (?:'|\xe2).*: |unrecognized option|invalid option)"),
    rule(Runtime, &["curl: ("], r"^curl: \(\d+\) "),

    // CI services.
    rule(Consequence, &["##[error]"], r"^##\[error\]Process completed").link(Previous(Consequence)),
    rule(Runtime, &["##[error]"], r"^##\[error\]"),

    // The remaining rules are for lines that say only that something failed.
    rule(Consequence, &["FAILED", "FAILURE"], r"^(?:FAILED: |BUILD FAILED|FAILURE: |> Task \S+ FAILED|\[INFO\] BUILD FAILURE|test result: FAILED)"),
    rule(Consequence, &["FAIL\t"], r"^FAIL\t"),
    rule(Runtime, &["FATAL", "CRITICAL"], r"^(?:[\d\[]\S* +){0,3}\[?(?:FATAL|CRITICAL)[\]: ]"),
    // Common utilities put their name only before error messages. These rank low because scripts
    // often ignore such errors.
    rule(Log, &["sed: ", "tar: ", "awk: ", "gzip: ", "find: ", "xargs: ", "rsync: ", "patch: ", "ssh: ", "docker: "], r"^(?:sed|tar|awk|gzip|find|xargs|rsync|patch|ssh|docker): "),
    rule(Log, &["ERROR", "SEVERE"], r"^\s*(?:[\d\[]\S* +(?:- )?){0,4}(?:\S+ - )?\[?(?:ERROR|SEVERE)[\]: ].*\w"),
    rule(Log, &["[error]", "=error", "=ERROR", "=fatal", "\"error\"", "\"ERROR\"", "\"fatal\""], r#"^(?:\d\S* ){0,2}\[error\] +\w|\blevel=(?:error|ERROR|fatal)\b|"(?:level|severity)": ?"(?:error|ERROR|fatal)""#),
];
