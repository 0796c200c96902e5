//! The shapes of the lines that tools print besides errors, which `causes` knows.
//!
//! Each pattern is a list of alternatives, matched against a line without the prefix of a tool that
//! relays it. A name in a comment is an example: what counts is the shape, whichever tool prints
//! it.

use super::pattern::Pattern;

/// The result of one test that passed. The digest counts these, so a line about a file or a suite
/// is not one.
pub static PASSED: Pattern = Pattern::new(
    r"(?x)^(?:
      \S+::.*\ PASSED(?:\ +\[\ *\d+%\])?$ | \[gw\d+\]\ .*\ PASSED\x20          # pytest
    | \S.*\ \.\.\.\ ok(?:\ \([\d.]+\ ?(?:m|µ)?s\))?$                           # cargo, unittest, deno
    | \s*---\ PASS:\x20                                                        # go
    | \s*ok\ \d+(?:\ [^\#]*)?$                                                 # TAP
    | \s+(?:✓|✔|√)\ | ✔\ .*\([\d.]+m?s\)$                                      # jest, mocha, node
    | \(pass\)\ | \[\ +OK\ \]\x20                                              # bun, GoogleTest
    | \s*\d+/\d+\ Test\ +\#\d+:\ .*\ Passed\ | \s*\d+/\d+\ .*\ OK\ +[\d.]+s$   # ctest, meson
    | \s+PASS\ \[\ *[\d.]+s\]\ | PASS:\ \S+$ | \s+Passed\ \S.*\ \[.*s\]$       # nextest, automake, dotnet
    | [\w.]+\ >\ .*\ PASSED$ | Test\ [Cc]ase\ '.*'\ passed\x20                 # Gradle, XCTest
    | [\w:]+\#test\S*\ =\ [\d.]+\ s\ =\ \.$                                    # Minitest
    | \S*[|+'`\xe2].*\(\)\ (?:✔|\[OK\])$ | \s*[|+'`\xe2].*\(\)\ (?:✔|\[OK\])$  # JUnit
    | \s+test\w+.*:\s+\.:\ \([\d.]+\)$                                         # test-unit
    | Testcase:\ \w+\ took\ [\d.]+\ sec$                                       # Ant
)",
);

/// A word at one end of a line that may say that a test passed.
pub static PASS_MARK: Pattern = Pattern::new(
    r"(?xi) ^(\[\ *(?:ok|pass(?:ed)?)\ *\]|pass(?:ed)?:?|ok:?|✓|✔)\s
    | [\s.](\[\ *(?:ok|pass(?:ed)?)\ *\]|\[✔\]|\|\ pass\ \||pass(?:ed)?|ok|✓|✔)(?:\s+[(\[]?[\d.]+\ ?(?:m|µ)?s[)\]]?)?$",
);

/// Beside such a word, this makes the line a failure.
pub static NEGATION: Pattern = Pattern::new(r"(?i)^not |(?:not|n't)$");

/// And this makes it a row of a table, whose other columns may be wanted.
pub static COLUMNS: Pattern = Pattern::new(r"\t|  |\||│");

/// A line of a Gherkin scenario, with the place that defines it.
pub static STEP: Pattern =
    Pattern::new(r"^(?:Scenario|Given|When|Then|And|But)\b.* # \S+(?::\d+|\(\))$");

/// A comment of TAP, or the title of one of Ansible's tasks.
pub static SEPARATOR: Pattern = Pattern::new(r"^(?:# \w|TASK \[.*\] \*+$)");

/// It names the test or the suite that the next lines come from.
pub static TEST_START: Pattern = Pattern::new(
    r"(?x)^(?:
      ===\ (?:RUN|CONT|NAME)\ +\S+$ | \s*\#\ Subtest:\ | \[\ RUN\ +\]\ \S+$ | \s+Start\ +\d+:\ | \s*▶\x20
    | \S+\.py::\S+$ | test\w*\ \([\w.]+\)$ | Test\ [Cc]ase\ '.*'\ started | (?:\[INFO\]\ )?Running\ [\w$]+(?:\.[\w$]+)+$
)",
);

/// Files or packages of tests that passed, and the fields that go with every test.
pub static AROUND_PASSES: Pattern = Pattern::new(
    r"(?x)^(?:
      ===\ PAUSE\ \S+$ | \[-{10}\]\ \d+\ tests?\ from\x20
    | \s*PASS\ +\S+(?:\ \([\d.]+\ ?m?s\))?$ | PASSED\ \S+::\S | \s*✓\ .*\(\d+\ tests?\b | \?\ +\t\S+\t\[no\ test
    | \S+\.t\ \.+\ ok$ | \S+\.py\ [.sxX]+\ *(?:\[\ *\d+%\])?$
    | [.sS]{8,}(?:\ *\[\ *\d+%\]|\ +\d+\ /\ \d+\ \(\ *\d+%\))?$ | \.+\ +\[\ *\d+%\]$
    | \s+(?:---|\.\.\.|duration_ms:\ [\d.]+|type:\ '(?:test|suite)'|1\.\.\d+)$
    | (?:\[INFO\]\ )?Tests\ run:\ \d+,\ Failures:\ 0,\ Errors:\ 0,.*Time\ elapsed
)",
);

/// It starts as a line does that says only that work is going on.
pub static PROGRESS: Pattern = Pattern::new(
    r#"(?x)^(?:
    # Compiling, and the commands that a build echoes.
      \s+(?:Compiling|Checking|Documenting|Fresh|Downloaded|Adding|Installing|Updating|Unpacking)\ \S+\ v\d
    | \[\ *\d+(?:%|/\d+|\ of\ \d+)\]\ (?:Building|Built|Linking|Compiling|Generating|Scanning|Running|Automatic|\S*(?:cc|c\+\+|g\+\+|clang\S*)\ )
    | (?:libtool:\ \w+:\ +|ccache\ |/bin/\w*sh\ \S*libtool\ .*?)?\S*(?:cc|c\+\+|g\+\+|clang|clang\+\+|gfortran|rustc|javac)(?:-\d+)?\ (?:.*\ )?-[cod]\x20
    | \S*(?:ar\ -?[crsuqv]+|ranlib|mv\ -f|rm\ -f|mkdir\ -p|install\ -\w)\ | depbase=
    | \ +(?:CC|CXX|CCLD|CXXLD|LD|AR|AS|GEN|LINK|HOSTCC|INSTALL)\ +\S+$
    | \S*make(?:\[\d+\])?:\ (?:Entering|Leaving|Nothing\ to\ be)\ | Making\ \w+\ in\ | Scanning\ dependencies\ of\x20
    | [a-z\ ]+\.\.\.\ \[\ *\d+%\]\ \S+$ | Checking\ \S+\ \.\.\.$ | \d+/\d+\ files\ checked\ \d+%
    | [Cc]ompiling\ \S+(?:\ ?\.\.\.)?$ | >\ Task\ :\S+(?:\ UP-TO-DATE|\ NO-SOURCE|\ FROM-CACHE|\ SKIPPED)?$
    | \[(?:INFO|info)\](?:\ *$|\ -{3,}|\ (?:Download|Copying|Compiling|Resolving|Installing|skip\ non))
    | (?:copying|creating|byte-compiling|adding|running)\ \S+(?:\ (?:->|to)\ \S+)?$
    # Configuring.
    | checking\ .*\.\.\.(?:\ |$) | \*\ checking\ .*\.\.\.\ (?:OK|NONE)$ | (?:ok|skipping):\ \[\S+\]$
    | --\ (?:Looking\ for|Performing\ Test|Check\ (?:for|size|if)|Detecting|Installing:|Up-to-date:)\x20
    | (?:Checking\ (?:for|if|whether)|Compiler\ for\ \S+\ supports|Has\ header)\ .*:\ (?:YES|NO)
    # Downloading and installing.
    | \s*(?:Collecting|Downloading|Using\ cached|Requirement\ already\ satisfied:|Obtaining|Building\ wheel\ for|Created\ wheel|Stored\ in\ directory:)\x20
    | \s+(?:(?:Preparing\ metadata|Installing\ \w+\ dependencies|Getting\ requirements).*(?:started|done'?)$|Attempting\ uninstall|Found\ existing|Uninstalling\ |Successfully\ uninstalled)
    | \s*(?:━|█|╸){4} | .*\d%\ ?(?:\||\[)(?:█|▏|[\#=>\ ]){4} | \s*\d+K\ \.{10}\x20
    | (?:Get|Hit|Ign):\d+\ | Selecting\ previously\ | Preparing\ to\ unpack\ | \(Reading\ database | Processing\ triggers\x20
    | (?:Unpacking|Setting\ up|Inst|Conf)\ \S+\ (?:\[\S+\]\ )?\(\d | update-alternatives:\ using\x20
    | \ +[+]\ [\w@/.-]+(?:==|\ +v?)\d | Linking\ \S+-\d\S*$ | go:\ (?:downloading|finding|extracting)\x20
    | (?:Fetching|Installing|Using)\ [\w-]+\ \d+\.[\w.]+ | \s+-\ (?:Installing|Downloading|Locking)\ \S+\ \(
    | npm\ (?:http|timing|verbose|verb|silly|sill)\ | Progress:\ resolved\ | Download(?:ing|ed)(?:\ from\ \S+)?:\x20
    | (?:remote:\ )?(?:Enumerating|Counting|Compressing|Receiving|Resolving|Writing)\ (?:objects|deltas):\x20
    | [0-9a-f]{12}:\ (?:Pulling|Waiting|Verifying|Download|Pull\ complete|Already|Extracting) | \ --->\x20
    | \#\d+\ (?:DONE\ |CACHED$|sha256:|extracting\ |transferring\ |resolve\ )
    # The marks of CI systems.
    | travis_(?:time|fold): | \#\#\[(?:group|endgroup|debug)\]
)"#,
);

/// make enters or leaves the directory in the group, in any language.
pub static MAKE_DIRECTORY: Pattern = Pattern::new(
    r"^\S*make(?:\[\d+\])?(?::|：) ?[^*/]*(?:['`]|„|“|«(?: |\xc2\xa0)?)(/[\w/.+@ -]*)",
);

/// It starts a part of a build, such as one package's script or one task.
pub static SECTION: Pattern = Pattern::new(
    r"^(?:> \S+@\S+ \S+(?: /\S+)?$|> Task :|TASK \[|# \w|==> |Step \d+/\d+ : |#\d+ \[|\[INFO\] Building )",
);

/// A failed test's name that has no report below it. What the test printed may stand above it.
pub static CLOSING_NAME: Pattern = Pattern::new(
    r"^(?:\(fail\) |\[  FAILED  \] |FAILED \S+::|\[gw\d+\] )|::.* FAILED\b| \.\.\. (?:FAIL|FAILED|ERROR)$",
);

/// A runner shows below this what a test printed.
pub static PRINTED_BY_TEST: Pattern = Pattern::new(r"^-+ (?:Captured \w+ .*|.* stdout )-+$");

pub static WARNING: Pattern = Pattern::new(
    r#"(?x)
      (?:^|:\ |\]\ |-\ |^\s+\d+:\d+\s+)(?:[Ww]arning|WARNING)(?:\[[\w-]+\]|\ [A-Z]+\d+|\ \(\w+\))?(?::\ |\ \ |\ in\ )
    | ^\s*\d+:\d+\s+⚠ | \b[A-Z]\w+Warning:\ | ^npm\ (?:warn|WARN)\ | ^warning\ \S | ^CMake\ (?:Deprecation\ )?Warning | ^w:\ | ^W:\x20
    | ^\W*(?:[\d\[]\S*\ +(?:-\ )?){0,4}(?:\S+\ -\ )?\[?(?:WARN|WARNING|warn)\b | \blevel=warn | ^DEPRECAT | ^\(!\)\x20
    | ^(?:PHP\ )?(?:Deprecated|Notice):\ | ^(?:LaTeX|Package\ \w+)\ (?:Font\ )?Warning: | ^(?:Over|Under)full\ \\
    | ^\S+:\d+(?::\d+)?:\ (?:Warnung|attention|avertissement|aviso|advertencia|avviso|警告|предупреждение)
    | ^\S+:\d+:\d+:\ [CRW]:\ | SC\d+\ \((?:warning|info|style)\):"#,
);

pub static INTRODUCTION: Pattern = Pattern::new(
    r"^(?:\S+\.\w+: ?(?:In |At |Dans |En |在|В ).*(?::|：)$|In file included from | +from \S+:\d+[,:]$|\S+:\d+:\d+: +required (?:from|by) )",
);

/// A verdict, or the counts of a whole run.
pub static TOTALS: Pattern = Pattern::new(
    r"(?x)
      (?:^|[\s(=,])\d+\ (?:passed|failed|passing|failing|pending|skipped|errors?|warnings?|problems?|failures?|vulnerabilit
        |examples?,|runs,|specs?,|tests?(?:,|$|\ (?:passed|failed|run|successful|completed|from\ \d+\ test\ suites?\ ran))|offenses?)
    | ^\s*(?:\[\w+\]\ )?(?:Tests?(?:\ Suites|\ Files|\ run)?:?\ +\d | Test\ Run\ | Ran\ \d+\ tests?\ | test\ result:\x20
        | (?:\#|ℹ)\ (?:tests|pass|fail|skipped|cancelled)\ \d+$ | (?:Ok|Fail|Passed|Failed|Skipped):\ +\d+ | Files=\d+,
        | (?:OK|FAILED)(?:\ \(|$) | PASS$ | FAIL$ | Result:\ (?:PASS|FAIL) | All\ (?:tests|checks)\ | FAILURES!
        | ok\ +\t\S+\t | BUILD\ (?:SUCCESS|FAIL) | Build\ (?:succeeded|FAILED|complete) | Finished\ [`i] | Successfully\ (?:installed|built)
        | (?:added|removed|changed|Installed|Resolved|Audited)\ \d+\ packages? | \d+\ upgraded,\ | Success:\x20
        | collected\ \d+\ items? | \#\ (?:TOTAL|PASS|FAIL):\ | \[\ +(?:PASSED|FAILED)\ +\]\ \d+\ test)
    | \ tests\ passed,\ | \ built\ in\ \d | \ compiled\ (?:successfully|with\ )",
);

/// The title of a section or of one failure's report, which ends whatever came before it.
pub static HEADING: Pattern = Pattern::new(
    r"(?x)^(?: ={3,}\ .*\ ={3,} | ={20,} | \s*(?:[Ff]ailures|Failed\ tests|Failed\ examples|Errors|Error|Failure|Failing\ tests|Test\ Summary\ Report):?
    | Pending:\ .* | \s*⎯+.*| There\ (?:was|were)\ \d+\ \w+: | The\ following\ tests\ FAILED: )$",
);

/// A frame of a stack trace, or another line that only names a place in the code.
pub static FRAME: Pattern = Pattern::new(
    r#"(?x)^\s*(?:\[\w+\]\s+)?(?:
      at\ .*(?::\d+|\)$) | File\ ".*",\ line\ \d | (?:from\ |\#\ |❯\ |-->\ )?\S+\.\w+:\d+(?::\d+)?(?::in\ .*|\ \+0x\w+|:\ \w+|:\ in\ \S+|:\ ?)?$
    | In\ \S+\ line\ \d+:$ | \W*\#\d+\ +(?:0x|\S+\.\w+\() | \d+:\ +(?:0x|<|\w+::) | ==\d+==\ +(?:at|by)\x20 | .*\ \(\S+:\d+:\d+\)$ )"#,
);

/// Among frames: one in a runtime, a test runner or a dependency, which says little about the
/// user's fault.
pub static LIBRARY_FRAME: Pattern = Pattern::new(
    r"(?x) site-packages/ | dist-packages/ | /lib/python\d | <frozen\ | node_modules/ | node:\w | \(internal/ | <anonymous>\)
    | /rustc/ | \.cargo/registry/ | [\ <](?:std|core|alloc|test)(?:\[\w+\])?:: | __rust | /gems/ | /lib/ruby/ | /vendor/ | /usr/(?:lib|include|share)/
    | /src/(?:runtime|testing|reflect)/ | at\ (?:java|javax|jdk|sun|scala|kotlin|junit|org\.(?:junit|testng|mockito|springframework|apache|gradle|scalatest)|System|Microsoft)[./]",
);

/// A word that often, but not always, means trouble.
pub static TROUBLE: Pattern = Pattern::new(
    r"(?xi) (?:^|[\s\[(*:'])(?:errors?|err!|fail(?:s|ed|ure|ures|ing)?|fatal|cannot|can't|could\ not|couldn't|unable\ to
    |not\ found|no\ such|timed\ out|denied|refused|abort(?:ed|ing)?|crashed|killed|exception|invalid|missing|unexpected
    |expected|mismatch|must\ be|should\ be)(?:$|[\s\]):!*,']|\.(?:\ |$))",
);

/// Among those words, the ones that seldom mean anything else.
pub static FAILURE: Pattern = Pattern::new(r"(?i)(?:^|[^\w/.-])(?:error:|fail\b|failed|fatal)");

/// A place and a message with no severity, as many linters print them.
pub static FINDING: Pattern = Pattern::new(
    r"^\s*(?:\[\w+\] )?[^\s:]+\.\w+(?::\d+(?::\d+)?:?|\(\d+,\d+\):| \(\d+,\d+\):) ?\S* *[A-Za-z].* \S",
);

/// A verdict in capitals, whatever else the line holds.
pub static ALARM: Pattern =
    Pattern::new(r"\b(?:FAIL|FAILED|FAILURE|ERROR|FATAL|CRITICAL|BROKEN)\b");

/// A finding that gives its line but not its file, which a heading above it names.
pub static PLACE_WITHOUT_FILE: Pattern = Pattern::new(
    r"^\s*(?:\d+:\d+\s\s+\S|L: *\d+ \||\d+ \| (?:ERROR|WARNING) |[Ll]ine \d+(?::\d+)?:\s)",
);

/// A file's name, with at most a word or a mark on either side.
pub static FILE_HEADING: Pattern =
    Pattern::new(r"^\W*(?:\w+:? )?\S*\w\.[A-Za-z]\w*\W*(?: [A-Z]+)?$|^\+\+\+ ");

pub static NUMBERED: Pattern = Pattern::new(r"^ *\d{1,4}\) \S");

/// A numbered line of code.
pub static SNIPPET: Pattern =
    Pattern::new(r"^[ >]*(?:\d+ +)?\d+(?: *(?:\||│)(?:\s|$)|\t)|^ *\d+ [+~-] |^\.\.\.(?:$| +\|)");

pub static DECORATION: Pattern = Pattern::new(r"^(?:E +\??)?(?:[\s|^~_=*-]|│|─|━)+$");

/// It goes on with the message above it although it is not indented.
pub static HINT: Pattern =
    Pattern::new(r"^(?:(?:\S+:\d+(?::\d+)?: )?(?:help|note): |[-+](?:[^-]|$))");

/// A time near the start of a line: of the day, or in seconds since an epoch or since boot.
pub static TIME: Pattern = Pattern::new(r"^.{0,60}?(\d\d:\d\d:\d\d|\b1\d{9}|^\[ *\d+\.\d{6}\])");

/// What a program logs as it works: a line with a time near its start, or with a low level.
pub static LOG_ENTRY: Pattern =
    Pattern::new(r"^.{0,60}\d\d:\d\d:\d\d|^\s*\[?(?:INFO|DEBUG|TRACE|info|debug)\b");

pub static PENDING: Pattern = Pattern::new(r" \(PENDING: ");

/// Totals that say how many tests ran, and that none of them failed.
pub static ALL_PASSED: Pattern = Pattern::new(r"^\d+ (?:examples|specs|tests), 0 failures");

/// Among totals: those that only a build, an install or a run of tests prints.
pub static VERDICT: Pattern = Pattern::new(
    r"(?i)pass|\btests?\b|examples|fail|install|buil[dt]|compiled|packages|finished|^ok\b",
);
