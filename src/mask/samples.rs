//! Secrets that are made up at run time, so that no scanner takes the tests for a leak.

use super::forms::table::FORMS;

pub struct Samples(u64);

/// A text with a secret in it.
#[derive(Debug)]
pub struct Sample {
    pub kind: &'static str,
    pub text: String,
    /// The part that must not be shown.
    pub random: String,
}

impl Samples {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    pub fn text(&mut self, len: usize, is_letter: impl Fn(u8) -> bool) -> String {
        let letters: Vec<_> = (0..128).filter(|byte| is_letter(*byte)).collect();
        (0..len).map(|_| char::from(letters[self.below(letters.len())])).collect()
    }

    pub fn alphanumeric(&mut self, len: usize) -> String {
        self.text(len, |byte| byte.is_ascii_alphanumeric())
    }

    /// The shortest token for each prefix in the table of forms.
    pub fn tokens(&mut self) -> Vec<Sample> {
        let prefixes =
            FORMS.iter().flat_map(|form| form.prefixes.iter().map(move |prefix| (form, prefix)));
        let token = |(form, prefix): (&super::forms::table::Form, &&str)| {
            let random =
                self.text(*form.lengths.start(), |byte| form.alphabet.has(byte) && byte != b'.');
            // A lead is shown if a reply ends before the prefix, so it is not among what must be
            // hidden.
            let lead = if prefix.starts_with(':') {
                "1234567890".to_owned()
            } else {
                self.alphanumeric(form.lead)
            };
            Sample { kind: form.kind, text: format!("{lead}{prefix}{random}"), random }
        };
        prefixes.map(token).collect()
    }

    /// Secrets that are known by their place. `@` stands for the secret in each template.
    pub fn in_context(&mut self) -> Vec<Sample> {
        let templates = [
            ("password", "postgres://app:@\0db.internal:5432/app"),
            ("password", "DB_PASSWORD=@"),
            ("password", "  password: @"),
            ("password", "mysql --password @ app"),
            ("password", "Server=db;User=app;Password=@;Pooling=true"),
            ("password", "+ curl -s -u deploy:@ localhost/api"),
            ("password", "curl --user 'deploy:@' localhost"),
            ("password", "machine git.test login deploy password @"),
            ("password", "  password @"),
            ("password", "<password>@</password>"),
            ("password", "mysql -u root -p@ shop"),
            ("password", "+ mysqldump -h db -p'@' shop"),
            ("password", "sshpass -p @ ssh box"),
            ("password", "redis-cli -h cache -a @ ping"),
            ("cookie", "> Cookie: theme=dark; sessionid=@; lang=en"),
            ("cookie", "< set-cookie: sid=@; Path=/; HttpOnly"),
            ("cookie", r#"{"Cookie": "sid=@"}"#),
            ("cookie", "curl -b 'sid=@' localhost"),
            ("signature", "https://files.test/a.zip?X-Amz-Expires=60&X-Amz-Signature=@&x-id=Get"),
            ("signature", "https://files.test/a.zip?sv=2024-11-04&amp;sig=@"),
            ("signature", "https://files.test/a.zip?Signature=@"),
            ("secret", "  OPENAI_KEY: @"),
            ("secret", "export STRIPE_KEY='@'"),
            ("secret", r#"{"id": 7, "clientSecret": "@", "ok": true}"#),
            ("secret", r#"{\"access_token\":\"@\"}"#),
            ("secret", "const API_KEY: &str = \"@\";"),
            ("secret", "GET /v1/items?api_key=@&page=2 HTTP/1.1"),
            ("secret", "> X-Api-Key: @"),
            ("secret", "aws_secret_access_key = @"),
            ("secret", "//registry.test/:_authToken=@"),
            ("authorization", "> Authorization: Bearer @"),
            ("authorization", "curl -H 'authorization: token @' localhost"),
            ("authorization", r#"{"Proxy-Authorization": "Basic @"}"#),
        ];
        let sample = |(kind, template): (_, &str)| {
            let random = self.alphanumeric(32);
            Sample { kind, text: template.replace('@', &random).replace('\0', "@"), random }
        };
        templates.map(sample).into()
    }

    pub fn jwt(&mut self) -> Sample {
        let random = format!("{}.{}", self.alphanumeric(60), self.alphanumeric(43));
        Sample { kind: "jwt", text: format!("{0}hbGciOiJIUzI1NiJ9.{0}{random}", "eyJ"), random }
    }

    pub fn private_key(&mut self) -> Sample {
        let lines = [64, 64, 64, 12]
            .map(|len| self.text(len, |byte| byte.is_ascii_alphanumeric() || byte == b'/'));
        let random = lines.join("\n");
        let [begin, end] =
            ["BEGIN", "END"].map(|word| format!("-----{word} {} KEY-----", "RSA PRIVATE"));
        Sample { kind: "private-key", text: format!("{begin}\n{random}\n{end}"), random }
    }
}
