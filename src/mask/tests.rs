use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::samples::Samples;
use super::secrets::{Mask, Secrets};
use super::{Masker, Secret};

fn secrets(level: Mask, variables: &[(&str, &str)], patterns: &[&str]) -> Arc<Secrets> {
    let values = variables
        .iter()
        .flat_map(|(name, value)| Secret::in_variable(name, value.as_bytes(), false));
    let patterns = patterns.iter().map(|pattern| pattern.to_string().try_into().unwrap());
    Arc::new(Secrets::new(level, values.collect(), patterns.collect()))
}

fn masked(secrets: &Arc<Secrets>, text: &str) -> String {
    String::from_utf8(Masker::mask(secrets, text.as_bytes()).0).unwrap()
}

fn with_all(text: &str) -> String {
    masked(&secrets(Mask::All, &[], &[]), text)
}

fn with_variable(name: &str, value: &str, text: &str) -> String {
    masked(&secrets(Mask::Env, &[(name, value)], &[]), text)
}

#[test]
fn a_variable_is_judged_by_the_words_of_its_name() {
    let value = Samples::new(1).alphanumeric(30);
    let is_secret = |name| !Secret::in_variable(name, value.as_bytes(), false).is_empty();
    let secret = "GITHUB_TOKEN GH_TOKEN_2 ANTHROPIC_API_KEY OPENAI_KEY AWS_SECRET_ACCESS_KEY \
                  AWS_ACCESS_KEY_ID AWS_SESSION_TOKEN PGPASSWORD MYSQL_PWD DB_PASS SSHPASS \
                  SECRET_KEY_BASE npm_config__authToken apiKey TF_VAR_client_secret \
                  BORG_PASSPHRASE AZURE_DEVOPS_EXT_PAT SLACK_WEBHOOK_URL CARGO_REGISTRY_TOKEN \
                  APIKEY NEXT_AUTH_SECRET FB_PAGE_ACCESS_TOKEN MAX_MIND_LICENSE_KEY PUB_TOKEN \
                  VAULT_SECRET_ID SESSION_KEY BW_SESSION PASSWORD_USER WALLET_MNEMONIC \
                  OPENAI_API_KEYS STOREPASS DBPASS ROOTPW AUTH_HEADER TS_AUTHKEY SECRETKEY \
                  OTEL_EXPORTER_OTLP_HEADERS";
    let other = "TOKENIZERS_PARALLELISM SSH_AUTH_SOCK PWD OLDPWD GIT_AUTHOR_NAME XAUTHORITY \
                 KEYBOARD MONKEY NEXT_PAGE_TOKEN TOKEN_URL API_KEY_FILE SECRET_NAME \
                 PASSWORD_STORE_DIR GIT_ASKPASS SSH_PUBLIC_KEY GPG_KEY XDG_SESSION_ID KMS_KEY_ID \
                 STRIPE_PUBLISHABLE_KEY BYPASS COMPASS CACHE_KEY PATH AUTH0_DOMAIN";
    assert_eq!(
        secret.split_whitespace().filter(|name| !is_secret(name)).collect::<Vec<_>>(),
        [""; 0]
    );
    assert_eq!(
        other.split_whitespace().filter(|name| is_secret(name)).collect::<Vec<_>>(),
        [""; 0]
    );
}

#[test]
fn a_variable_is_judged_by_its_value() {
    for value in [
        "",
        "false",
        "1",
        "/home/me/.ssh/id_ed25519",
        "~/keys/a",
        "keys/server.pem",
        "/tmp/.tmpX8k2Qz/k",
    ] {
        assert_eq!(Secret::in_variable("SSH_PRIVATE_KEY", value.as_bytes(), false), [], "{value}");
    }
    let settings = [
        ("MAX_THINKING_TOKENS", "31999"),
        ("MIN_PASSWORD", "twelve"),
        ("USE_API_TOKEN", "whenever-possible"),
        ("STARSHIP_SESSION_KEY", "2816410093271845"),
        ("AUTH_HEADER", "X-Forwarded-Access-Token"),
        ("AWS_SECRET_ID", "production/database"),
        ("CORS_HEADERS", "Content-Type,Authorization,X-Requested-With"),
    ];
    for (name, value) in settings {
        assert_eq!(Secret::in_variable(name, value.as_bytes(), false), [], "{name}");
    }
    let starts_like_a_path = format!("/{}", Samples::new(2).alphanumeric(39));
    assert_eq!(
        with_variable("AWS_SECRET", &starts_like_a_path, &starts_like_a_path),
        "[masked:AWS_SECRET]"
    );
}

#[test]
fn a_short_value_or_a_word_is_masked_only_beside_its_name() {
    for value in ["postgres", "administrator", "x7#q"] {
        let text = |shown: &str| {
            format!("{value} up\nDB_PASS={shown}\n\"DB_PASS\": \"{shown}\"\nDB_PASS={value}2")
        };
        assert_eq!(with_variable("DB_PASS", value, &text(value)), text("[masked:DB_PASS]"));
    }
}

#[test]
fn only_the_password_of_a_url_is_masked() {
    let url = "postgres://postgres:postgres@db/postgres";
    assert_eq!(
        with_variable("DATABASE_URL", url, url),
        "postgres://postgres:[masked:DATABASE_URL.part]@db/postgres"
    );
    let random = Samples::new(3).alphanumeric(16);
    let url = format!("https://me:{random}%40x@proxy:3128");
    let text = format!("{url} {random}@x");
    assert_eq!(
        with_variable("PROXY", &url, &text),
        "https://me:[masked:PROXY.part]@proxy:3128 [masked:PROXY.encoded]"
    );
    let settings = format!("Host=db;Pwd={random};Ssl=on");
    assert_eq!(with_variable("DB", &settings, &settings), "Host=db;Pwd=[masked:DB.part];Ssl=on");
}

#[test]
fn a_value_is_masked_however_it_is_spelled() {
    let value = r#"a"b/c d&é's$pass"#;
    for spelling in [
        r#"a\"b/c d&é's$pass"#,
        r#"a\"b\/c d&é's$pass"#,
        r#"a\"b/c d&\u00e9's$pass"#,
        "a%22b%2Fc%20d%26%C3%A9%27s%24pass",
        "a%22b%2fc%20d%26%c3%a9%27s%24pass",
        "a%22b%2Fc+d%26%C3%A9%27s%24pass",
        r#"a"b/c d&é'\''s$pass"#,
        r#"a"b/c d&amp;é's$pass"#,
        "a&quot;b/c d&amp;é&#x27;s$pass",
        "a&quot;b/c d&amp;é&apos;s$pass",
        "a&#34;b/c d&amp;é&#39;s$pass",
        "a&quot;b&#x2F;c d&amp;é&#39;s$pass",
        &BASE64_STANDARD.encode(value),
        &BASE64_STANDARD.encode(format!("{value}\n")),
    ] {
        assert_eq!(
            with_variable("A_TOKEN", value, &format!("<{spelling}>")),
            "<[masked:A_TOKEN.encoded]>",
            "{spelling}"
        );
    }
    for user in ["a:", "me:", "bob:"] {
        let shown =
            with_variable("A_TOKEN", value, &BASE64_STANDARD.encode(format!("{user}{value}")));
        assert!(shown.ends_with("[masked:A_TOKEN.encoded]") && shown.len() <= 29, "{shown}");
    }
}

#[test]
fn a_part_of_a_random_value_is_masked_and_a_related_token_is_not() {
    let token = format!("xoxb-1234567890-{}", Samples::new(4).alphanumeric(24));
    let mask = |text: &str| with_variable("A_TOKEN", &token, text);
    assert_eq!(
        mask(&format!("{}... or {}", &token[..30], &token[25..])),
        "[masked:A_TOKEN.part]... or [masked:A_TOKEN.part]"
    );
    assert_eq!(
        mask(&format!("{}\n{}\nend", &token[..36], &token[36..])),
        "[masked:A_TOKEN.part]\n[masked:A_TOKEN.part]\nend"
    );
    for other in ["xoxb-1234567890-other", "xoxb- tokens"] {
        assert_eq!(mask(other), other);
    }
    let phrase = "development-only-signing-key";
    assert_eq!(
        with_variable("A_SECRET", phrase, "development-only build"),
        "development-only build"
    );
}

#[test]
fn a_value_of_several_lines_keeps_its_lines() {
    let key = Samples::new(5).private_key();
    let shown = key.text.replace(&key.random, &["[masked:TLS_PRIVATE_KEY.part]"; 4].join("\n"));
    assert_eq!(with_variable("TLS_PRIVATE_KEY", &key.text, &key.text), shown);
}

#[test]
fn every_form_is_masked_and_the_rest_of_its_line_stays() {
    for seed in 0..20 {
        let mut samples = Samples::new(seed);
        for sample in [samples.tokens(), vec![samples.jwt()]].into_iter().flatten() {
            let shown = with_all(&format!("use ({}).", sample.text));
            let is_right = shown.starts_with("use (")
                && shown.ends_with(&format!("[masked:{}]).", sample.kind));
            assert!(is_right, "{sample:?}: {shown}");
        }
        for sample in samples.in_context() {
            assert_eq!(
                with_all(&sample.text),
                sample.text.replace(&sample.random, &format!("[masked:{}]", sample.kind))
            );
        }
    }
}

#[test]
fn a_login_in_base64_is_masked() {
    use base64::Engine;
    let login = format!("deploy:{}", Samples::new(3).alphanumeric(12));
    let encoded = base64::engine::general_purpose::STANDARD.encode(login);
    for template in [r#"{"auths": {"hub.test": {"auth": "@"}}}"#, "//registry.test/:_auth=@"] {
        assert_eq!(
            with_all(&template.replace('@', &encoded)),
            template.replace('@', "[masked:authorization]")
        );
    }
}

#[test]
fn a_private_key_is_masked_wherever_it_is_written() {
    let key = Samples::new(6).private_key();
    let shown = key.text.replace(&key.random, &["[masked:private-key]"; 4].join("\n"));
    for (before, after) in
        [("", "\n"), ("", "\r\n"), ("+", "\n"), ("key.pem:12:", "\n"), ("  \"", "\\n\" +\n")]
    {
        let laid_out = |text: &str| {
            text.lines().map(|line| format!("{before}{line}{after}")).collect::<String>()
        };
        assert_eq!(with_all(&(laid_out(&key.text) + "next line")), laid_out(&shown) + "next line");
    }
    for gap in ["\\n", " "] {
        assert_eq!(
            with_all(&key.text.replace('\n', gap)),
            key.text.replace(&key.random, "[masked:private-key]").replace('\n', gap)
        );
    }
    assert_eq!(Masker::mask(&secrets(Mask::All, &[], &[]), key.text.as_bytes()).1.count, 1);
}

#[test]
fn text_that_only_names_or_resembles_a_secret_stays() {
    let begin = Samples::new(7).private_key().text.lines().next().unwrap().to_owned();
    let text = format!(
        r#"password = os.getenv("DB_PASSWORD")
api_key = settings.stripe_api_key_v2
token: ${{{{ secrets.GITHUB_TOKEN }}}}
PASSWORD=$DB_PASSWORD
API_KEY=your-api-key-here
GITHUB_TOKEN={prefix}{}
let token = Token::Utf8String(x509);
def login(user: str, password: Optional[str] = None):
"password": "Enter your password"
headers = {{"Authorization": f"Bearer {{token}}"}}
postgres://user:password@localhost/db https://host:8080/a@b
commit 3f9a1c0791f2774f3f9a1c0791f2774f3f9a1c07 id=123e4567-e89b-12d3-a456-426614174000
"integrity": "sha512-Qx8Zk2Lm9PqR4sT7uV1wX3yZ5aB6cD0eF8gH2iJ4kL6mN8oP0qR2sT4uV6wX8yZ=="
cache_key = "9b74c9897bac770ffc029102a200c5de"
task-runner-configuration-for-all-the-workers sk-learn-is-a-library-for-machine-learning
PASS: sha256sum
pub const NO_AUTHORIZATION: Status = 0xC0420008_u32 as _;
pub const WRONG_PASSWORD: Status = 0xC000006A_u32 as _;
const int E_PASSWORD_EXPIRED = -2147221215; static long ACCESS_TOKEN = 2147483666UL;
docker run -u builder:group1000 image; curl -u "$USER:$TOKEN_2" localhost
<password>${{env.MAVEN_PASSWORD}}</password>
password required pam_unix2.so
wrong password attempt17
"auth": "oauth2client", auth=kerberos5
config/password:12:utf8mb4
test_password: 0.123s
const STABLE_SECRET: _kind_3 = _kind_3::STABLE_SECRET;
http://localhost:3000/@fs/app/x.js https://registry.test:5000/team/app@sha256:9b74c9897bac770f http://host:port/a@b
dsn = "user:password@tcp(127.0.0.1:3306)/shop"; dsn = fmt.Sprintf("%s:%s@tcp(%s)/%s", a, b, c, d)
docker run --name mysql -p3306:3306 mysql; find /var/lib/mysql -print; mysql -u root -p shop2
Set-Cookie: theme=dark; Path=/; Expires=Wed, 21 Oct 2026 07:28:00 GMT; cookie = parse_cookie(x)
signature=inspect.signature(f); GET /docs?sig=function_name_here
tokens: 128000, max_tokens=4096000, PASSED: test_login_2fa
if line == "{begin}":
    return parse_pkcs1_private_key(lines)
"#,
        "x".repeat(36),
        prefix = "ghp_",
    );
    for (line, shown) in text.lines().zip(with_all(&text).lines()) {
        assert_eq!(shown, line);
    }
}

#[test]
fn masking_twice_changes_nothing() {
    let all = secrets(Mask::All, &[], &["[a-z]{6}:"]);
    for sample in Samples::new(8).in_context() {
        let once = masked(&all, &sample.text);
        assert_eq!(masked(&all, &once), once);
    }
}

#[test]
fn colour_inside_a_secret_still_applies_after_it() {
    let token = Samples::new(9).alphanumeric(20);
    let text = format!("a \x1b[31m{}\x1b[m\x1b[K{} b", &token[..5], &token[5..]);
    assert_eq!(with_variable("A_TOKEN", &token, &text), "a \x1b[31m[masked:A_TOKEN]\x1b[m\x1b[K b");
}

#[test]
fn a_pause_hides_the_start_of_a_match_and_shows_a_prompt() {
    let random = Samples::new(10).alphanumeric(30);
    let mut masker = Masker::new(secrets(Mask::All, &[], &[r"acme_\w{30}"]));
    let mut shown = Vec::new();
    for piece in ["Enter your code: ", &format!("acme_{}", &random[..15]), &random[15..], " done"] {
        masker.feed(piece.as_bytes(), &mut |text| shown.extend_from_slice(text));
        masker.flush(&mut |text| shown.extend_from_slice(text));
    }
    assert_eq!(
        String::from_utf8(shown).unwrap(),
        "Enter your code: [masked:pattern][masked:pattern] done"
    );
}

#[test]
fn an_endless_line_is_masked_in_bounded_memory() {
    let mut samples = Samples::new(11);
    let token = samples.alphanumeric(40);
    let long_token = format!("{}{}", "ghp_", samples.alphanumeric(100_000));
    let line =
        format!("{} {long_token} end", format!("{token} and {} ", "word ".repeat(99)).repeat(400));
    let mut masker = Masker::new(secrets(Mask::All, &[("A_TOKEN", &token)], &[]));
    let mut shown = Vec::new();
    for piece in line.as_bytes().chunks(1000) {
        masker.feed(piece, &mut |text| shown.extend_from_slice(text));
        assert!(masker.open_line().len() < 40_000);
    }
    masker.finish(&mut |text| shown.extend_from_slice(text));
    let expected =
        line.replace(&token, "[masked:A_TOKEN]").replace(&long_token, "[masked:github-token]");
    assert!(shown == expected.as_bytes());
}

/// Those of 2000 made-up values of a variable that are not masked.
fn misses(value: impl Fn(&mut Samples) -> String, name: &str) -> Vec<String> {
    let mut samples = Samples::new(12);
    let values = (0..2000).map(|_| value(&mut samples));
    let is_shown =
        |value: &String| with_variable(name, value, &format!("got {value} here")).contains(value);
    values.filter(is_shown).collect()
}

#[test]
fn a_short_random_password_is_masked_anywhere_and_a_chosen_one_is_not() {
    for len in 8..12 {
        let missed = misses(|samples| samples.alphanumeric(len), "DB_PASSWORD");
        assert!(missed.len() <= 10, "{missed:?}");
    }
    for chosen in
        "postgres password password1 admin123 test1234 changeme localhost my-secret 12345678 \
         rabbitmq minioadmin Password1 dev_pass db_password elastic123 keycloak"
            .split_whitespace()
    {
        assert_eq!(with_variable("DB_PASSWORD", chosen, chosen), chosen);
    }
    let header = BASE64_STANDARD.encode("me:tR7kq2Zp");
    assert_eq!(
        with_variable("DB_PASSWORD", "tR7kq2Zp", &header),
        "bWU6[masked:DB_PASSWORD.encoded]"
    );
}

#[test]
fn a_key_that_starts_with_a_slash_is_no_path() {
    let is_letter = |byte: u8| byte.is_ascii_alphanumeric() || b"+/".contains(&byte);
    for len in [15, 23, 39] {
        let missed = misses(|samples| format!("/{}", samples.text(len, is_letter)), "API_SECRET");
        assert!(missed.len() <= 2, "{missed:?}");
    }
    for start in ["/Tuba/", "/wJal/", "/abc/", "/kale/", "//"] {
        let key = format!("{start}{}", Samples::new(13).alphanumeric(34));
        assert_eq!(with_variable("API_SECRET", &key, &key), "[masked:API_SECRET]");
    }
    for path in [
        "/run/secrets/db_password",
        "/workspace/keys/deploy",
        "/Users/me/k",
        "/vault/db2/k8s-token",
    ] {
        assert_eq!(with_variable("API_SECRET", path, path), path);
    }
}

#[test]
fn a_password_is_found_in_any_address() {
    let passwords = [
        "tR7k/q2ZpLm9x",
        "/tR7kq2ZpLm9x",
        "tR7k#q2Zp?Lm9x",
        "814/q2ZpLm9xV4w",
        "tR7k@q2/ZpLm9xV4w",
    ];
    let addresses = [
        "postgres://app:PW@db.internal:5432/shop?user=me@corp",
        "redis://:PW@cache/0",
        "app:PW@tcp(db:3306)/shop",
        "app:PW@unix(/run/db.sock)/shop",
        "jdbc:oracle:thin:scott/PW@db:1521:orcl",
    ];
    for (password, template) in
        passwords.iter().flat_map(|it| addresses.map(|address| (it, address)))
    {
        let address = template.replace("PW", password);
        let shown = with_variable("DSN", &address, &format!("{address} {password}"));
        assert_eq!(shown, format!("{template} PW").replace("PW", "[masked:DSN.part]"));
        assert_eq!(
            with_all(&format!("to={address}")),
            format!("to={template}").replace("PW", "[masked:password]")
        );
    }
    for other in [
        "npm:left-pad@1.3.0",
        "mailto:me@corp.test",
        "https://host:8443/team/@me",
        "app:v2@sha256:ab12",
    ] {
        assert_eq!(Secret::in_variable("SOURCE", other.as_bytes(), false), [], "{other}");
    }
}

#[test]
fn a_secret_field_of_json_is_masked_and_the_others_stay() {
    let token = Samples::new(14).alphanumeric(24);
    let key = Samples::new(14).private_key();
    let url = format!("amqp://app:{}@queue", &token[..14]);
    let value = serde_json::json!({ "id": "orchard-2024-main", "keys": [{ "private_key": key.text }], "uri": url,
        "github-oauth": { "github.com": token } });
    for written in [value.to_string(), format!("{value:#}")] {
        let shown =
            with_variable("SERVICES", &written, &format!("{written}\n{}\n{token}", key.text));
        let is_hidden = |secret: &str| !shown.contains(&secret[..12]);
        assert!(key.random.lines().all(is_hidden) && is_hidden(&token), "{shown}");
        assert!(
            shown.contains("orchard-2024-main") && !shown.contains("[masked:SERVICES]"),
            "{shown}"
        );
    }
}

#[test]
fn masked_utf16_still_decodes() {
    let token = format!("é{}", Samples::new(15).alphanumeric(20));
    for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let wide = |text: &str| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
        let secrets = secrets(Mask::Env, &[("A_TOKEN", &token)], &[]);
        let (shown, _) = Masker::mask(&secrets, &wide(&format!("one\r\nkey {token} end\r\n")));
        assert_eq!(shown, wide("one\r\nkey [masked:A_TOKEN.encoded] end\r\n"));
    }
}

#[test]
fn a_bare_name_in_a_marker_always_gives_the_text_back() {
    let mut samples = Samples::new(16);
    let token = samples.alphanumeric(30);
    let other = samples.alphanumeric(16);
    let url = format!("postgres://app:{other}@db");
    let overlapping = format!("{}{}", &token[20..], samples.alphanumeric(20));
    let padded = format!("{}\n", samples.alphanumeric(20));
    let variables =
        [("A_TOKEN", &*token), ("URL", &url), ("B_TOKEN", &overlapping), ("C_TOKEN", &padded)];
    let secrets = secrets(Mask::All, &variables, &[]);
    for text in [
        format!("{token} {overlapping}"),
        format!("{token}{}", &overlapping[10..]),
        format!("API_KEY=x7{token}9z"),
        format!("{url} {} {}", &token[3..], BASE64_STANDARD.encode(&token)),
        padded.trim().to_owned(),
    ] {
        let mut restored = masked(&secrets, &text);
        for (name, value) in variables {
            restored = restored.replace(&format!("[masked:{name}]"), value);
        }
        let pieces = restored.split(['[', ']']).filter(|piece| !piece.starts_with("masked:"));
        assert!(restored == text || restored.contains("[masked:"), "{restored}");
        assert!(pieces.clone().all(|piece| text.contains(piece)), "{restored}");
    }
}
