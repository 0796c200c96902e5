//! What programs are known to do, by name. Each list is a string of words.

/// They print files, or parts of files, as they are.
pub const FILE_VIEWERS: &str =
    "cat head tail sed nl bat batcat less more tac zcat bzcat xzcat zstdcat";

/// They print what the caller has selected or asked to see.
pub const VIEWERS: &str = "grep egrep fgrep zgrep rg ag ack awk gawk mawk cut sort uniq tr column \
    jq yq xq fold fmt paste join comm rev xxd od hexdump strings base64 diff colordiff sdiff diff3 \
    cmp delta find fd fdfind man info journalctl dmesg curl http sqlite3 psql mysql nm objdump \
    readelf history read gh tailcap apt-cache pdftotext gzip gunzip bzip2 xz zstd unzip iconv \
    expand unexpand pr shuf dd tee tar aws";

/// They list names and sizes, and so never print anything that could be taken for a log.
pub const LISTERS: &str =
    "ls tree wc du df stat file printenv ps pstree lsof ss netstat ldd dpkg-query";

/// The actions of git that do the same.
pub const GIT_LISTINGS: &str =
    "status branch add rm mv checkout switch restore reset rev-parse ls-files";

/// They print little or nothing, and say nothing about the rest of a command line.
pub const QUIET: &str = "cd pushd popd pwd echo printf export unset set shopt true false : exit \
    return seq yes sleep wait mkdir rm rmdir cp mv ln touch chmod chown kill pkill test [ [[ trap \
    umask ulimit date which alias unalias local declare clear for case select in fi done esac } \
    function break continue shift setopt unsetopt emulate hash typeset readonly";

/// The command after them is the one that counts.
pub const WRAPPERS: &str = "sudo doas env time timeout nice ionice nohup stdbuf unbuffer command \
    builtin exec busybox xargs xvfb-run npx bunx pnpx uvx if then else elif do while until ! {";

/// Like [`WRAPPERS`], when they are followed by `run`, `exec` or `dlx`.
pub const RUNNERS: &str =
    "uv poetry pipenv pdm hatch pipx bundle conda micromamba mamba rye pixi coverage";

/// They run a command on the machine, or as the user, that their first operand names.
pub const RELAYS: &str = "ssh autossh su runuser chroot flock nsenter";

/// They run a command in a container or a guest when they are given an action such as `exec`.
pub const CONTAINER_TOOLS: &str =
    "docker docker-compose podman nerdctl kubectl oc lxc incus vagrant adb multipass";

/// They build, test, lint or install, whatever their arguments.
pub const BUILD_TOOLS: &str = "make gmake ninja cmake ctest meson scons bazel bazelisk buck2 just \
    task rake ant mvn mvnw gradle gradlew sbt lein xcodebuild msbuild configure autoreconf cc c++ \
    gcc g++ clang clang++ gfortran ld nvcc rustc javac kotlinc scalac swiftc ghc tsc vue-tsc \
    pytest py.test unittest nose2 tox nox mypy pyright ruff pylint flake8 pre-commit jest vitest \
    mocha ava tap jasmine karma playwright cypress eslint stylelint biome webpack vite rollup \
    esbuild parcel turbo nx lerna gulp grunt rspec rubocop cucumber phpunit pest phpstan psalm \
    prove bats busted shellcheck golangci-lint gotestsum staticcheck clang-tidy pdflatex xelatex \
    lualatex latexmk sphinx-build valgrind ansible-playbook maturin robot behave behat cucumber-js \
    trial twisted.trial tape qunit uvu cppcheck markdownlint markdownlint-cli2 yamllint \
    bandit sqlfluff hadolint phpcs oxlint";

/// They build, test or install when they are given one of [`BUILD_ACTIONS`].
pub const WITH_ACTIONS: &str = "cargo go npm pnpm yarn bun deno pip uv poetry pipenv pdm hatch \
    conda micromamba mamba gem bundle composer apt apt-get dnf yum apk brew dotnet swift mix \
    rebar3 stack cabal dune zig dart flutter docker podman mkdocs next ng rails cpanm nix setup.py \
    manage.py";

pub const BUILD_ACTIONS: &str = "build test t check clippy nextest bench doc vet lint typecheck \
    compile install i ci add sync update upgrade create restore verify wheel pull download fetch \
    coverage e2e runtest eunit ct";

/// They list or print something when they are given one of [`LISTING_ACTIONS`].
pub const LISTING_ACTIONS: &str = "list ls tree metadata show freeze info view search outdated env \
    logs inspect ps help config get describe dependencies dependency:tree query";

/// With one of these, a build tool prints data and not a log.
pub const DATA_FLAGS: &str = "--help --list -list --list-tests --listTests --collect-only --co \
    --fixtures --dry-run --just-print --json -json --showConfig --print-config --gtest_list_tests";

/// The actions of git that report progress. All its others print data.
pub const GIT_PROGRESS: &str =
    "clone fetch pull push merge rebase commit cherry-pick am submodule bisect gc";

/// A script with one of these in its name, such as `run_tests.sh`, builds or tests.
pub const SCRIPT_WORDS: &str =
    "ci build test tests runtests check lint install compile bootstrap verify";

/// A script on the command line that holds one of these reads a file or its input.
pub const READING_CALLS: [&str; 6] = ["open(", "readFile", "read_text", "File.read", "stdin", "<>"];

pub fn has(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}
