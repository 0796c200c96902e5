//! The forms of token that vendors give out. To add one, add a row.

use std::ops::RangeInclusive;

use self::Alphabet::{Alphanumeric, Base64, Capitals, Dotted, Hex, Path, Unreserved, Url, Word};

/// The bytes that may follow a prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alphabet {
    Hex,
    /// Capital letters and digits.
    Capitals,
    Alphanumeric,
    /// Letters, digits and `_`.
    Word,
    /// Letters, digits, `_` and `-`.
    Url,
    /// Those, and dots between them.
    Dotted,
    /// Those of `Url`, and slashes.
    Path,
    Base64,
    /// Those of `Dotted`, and `~`.
    Unreserved,
}

impl Alphabet {
    pub fn has(self, byte: u8) -> bool {
        let extra: &[u8] = match self {
            Hex => return byte.is_ascii_hexdigit(),
            Capitals => return byte.is_ascii_uppercase() || byte.is_ascii_digit(),
            Alphanumeric => b"",
            Word => b"_",
            Url => b"_-",
            Dotted => b"_-.",
            Path => b"_-/",
            Base64 => b"_-+/=",
            Unreserved => b"_-.~",
        };
        byte.is_ascii_alphanumeric() || extra.contains(&byte)
    }
}

#[derive(Debug)]
pub struct Form {
    /// What its marker says.
    pub kind: &'static str,
    /// Each has at least three bytes. One that ends in a slash is the public part of a URL, and is
    /// not masked.
    pub prefixes: &'static [&'static str],
    pub alphabet: Alphabet,
    /// The lengths of what follows the prefix.
    pub lengths: RangeInclusive<usize>,
    /// How many bytes of the token come before the prefix, where the vendor has put its sign
    /// inside.
    pub lead: usize,
}

impl Form {
    const fn after(self, lead: usize) -> Self {
        Self { lead, ..self }
    }
}

/// Vendors reserve the right to make tokens longer.
const OR_MORE: usize = usize::MAX;

const fn form(
    kind: &'static str,
    prefixes: &'static [&'static str],
    alphabet: Alphabet,
    lengths: RangeInclusive<usize>,
) -> Form {
    Form { kind, prefixes, alphabet, lengths, lead: 0 }
}

/// Where one prefix starts with another, the longer one comes first.
#[rustfmt::skip]
pub const FORMS: &[Form] = &[
    // Code hosts and issue trackers
    form("github-token", &["ghp_", "gho_", "ghu_", "ghr_"], Word, 36..=OR_MORE),
    form("github-token", &["ghs_"], Dotted, 36..=OR_MORE),
    form("github-token", &["github_pat_"], Word, 36..=OR_MORE),
    form("gitlab-token", &["glpat-", "gloas-", "gldt-", "glrt-", "glrtr-", "glcbt-", "glptt-"], Dotted, 20..=OR_MORE),
    form("gitlab-token", &["glft-", "glimt-", "glagent-", "glsoat-", "glffct-", "glwt-"], Dotted, 20..=OR_MORE),
    form("atlassian-token", &["ATATT3", "ATCTT3"], Base64, 60..=OR_MORE),
    form("atlassian-token", &["ATBB"], Alphanumeric, 28..=36),
    form("linear-key", &["lin_api_", "lin_oauth_"], Alphanumeric, 40..=OR_MORE),
    form("notion-token", &["ntn_"], Alphanumeric, 40..=OR_MORE),
    form("notion-token", &["secret_"], Alphanumeric, 43..=43),
    form("figma-token", &["figd_"], Url, 38..=OR_MORE),
    form("postman-key", &["PMAK-"], Url, 59..=OR_MORE),
    form("sourcegraph-token", &["sgp_"], Word, 40..=OR_MORE),
    // Builds, monitoring and stores of secrets
    form("circleci-token", &["CCIPAT_", "CCIPRJ_"], Word, 40..=OR_MORE),
    form("buildkite-token", &["bkua_", "bkct_"], Dotted, 40..=OR_MORE),
    form("sonar-token", &["sqp_", "squ_", "sqa_"], Hex, 40..=40),
    form("sentry-token", &["sntrys_", "sntryu_", "sntrya_", "sntryi_"], Base64, 60..=OR_MORE),
    form("grafana-token", &["glsa_", "glc_", "eyJrIjoi"], Base64, 32..=OR_MORE),
    form("newrelic-key", &["NRAK-"], Capitals, 27..=27),
    form("dynatrace-token", &["dt0c01.", "dt0s01.", "dt0s02.", "dt0s16."], Dotted, 70..=OR_MORE),
    form("posthog-key", &["phx_"], Alphanumeric, 40..=OR_MORE),
    form("1password-token", &["ops_eyJ"], Base64, 100..=OR_MORE),
    form("doppler-token", &["dp.pt.", "dp.st.", "dp.ct.", "dp.sa.", "dp.said.", "dp.scim.", "dp.audit."], Dotted, 40..=OR_MORE),
    // Clouds
    form("azure-key", &["JQQJ9"], Alphanumeric, 19..=31).after(52),
    form("azure-client-secret", &["7Q~", "8Q~"], Unreserved, 30..=34).after(3),
    form("google-api-key", &["AQ."], Url, 40..=OR_MORE),
    form("google-token", &["1//0"], Url, 40..=OR_MORE),
    form("alibaba-access-key", &["LTAI"], Alphanumeric, 20..=20),
    form("fly-token", &["fo1_", "fm1a_", "fm1r_", "fm2_"], Base64, 43..=OR_MORE),
    form("terraform-token", &[".atlasv1."], Base64, 60..=OR_MORE).after(14),
    form("pulumi-token", &["pul-"], Hex, 40..=40),
    form("vercel-token", &["vcp_", "vci_", "vca_", "vcr_", "vck_"], Alphanumeric, 40..=OR_MORE),
    form("cloudflare-token", &["cfut_", "cfat_", "cfk_"], Alphanumeric, 40..=OR_MORE),
    form("planetscale-token", &["pscale_tkn_", "pscale_pw_", "pscale_oauth_"], Url, 32..=OR_MORE),
    form("aws-access-key", &["AKIA", "ASIA", "ABIA", "ACCA"], Capitals, 16..=16),
    form("aws-bedrock-key", &["ABSKQmVkcm9ja", "bedrock-api-key-"], Base64, 80..=OR_MORE),
    form("google-api-key", &["AIza"], Url, 35..=35),
    form("google-token", &["ya29."], Dotted, 30..=OR_MORE),
    form("google-client-secret", &["GOCSPX-"], Url, 28..=OR_MORE),
    form("digitalocean-token", &["dop_v1_", "doo_v1_", "dor_v1_"], Hex, 64..=64),
    form("heroku-token", &["HRKU-"], Url, 36..=OR_MORE),
    form("netlify-token", &["nfp_", "nfc_", "nfo_"], Alphanumeric, 36..=OR_MORE),
    form("supabase-key", &["sbp_", "sb_secret_"], Url, 30..=OR_MORE),
    form("databricks-token", &["dapi"], Hex, 32..=32),
    form("vault-token", &["hvs.", "hvb.", "hvr."], Url, 24..=OR_MORE),
    form("tailscale-key", &["tskey-"], Url, 24..=OR_MORE),
    // Model providers
    form("anthropic-key", &["sk-ant-"], Url, 32..=OR_MORE),
    form("openrouter-key", &["sk-or-v1-"], Alphanumeric, 32..=OR_MORE),
    form("openai-key", &["sk-proj-", "sk-svcacct-", "sk-admin-"], Url, 32..=OR_MORE),
    form("openai-key", &["sk-"], Alphanumeric, 32..=OR_MORE),
    form("huggingface-token", &["hf_"], Alphanumeric, 34..=40),
    form("groq-key", &["gsk_"], Alphanumeric, 48..=OR_MORE),
    form("xai-key", &["xai-"], Alphanumeric, 48..=OR_MORE),
    form("perplexity-key", &["pplx-"], Alphanumeric, 40..=OR_MORE),
    form("replicate-token", &["r8_"], Alphanumeric, 37..=40),
    form("nvidia-key", &["nvapi-"], Url, 60..=OR_MORE),
    form("langsmith-key", &["lsv2_pt_", "lsv2_sk_"], Word, 40..=OR_MORE),
    form("pinecone-key", &["pcsk_"], Word, 60..=OR_MORE),
    // Payment
    form("square-token", &["EAAA"], Url, 60..=60),
    form("stripe-key", &["sk_live_", "sk_test_", "rk_live_", "rk_test_", "sk_org_"], Alphanumeric, 20..=OR_MORE),
    form("webhook-secret", &["whsec_"], Base64, 24..=OR_MORE),
    form("square-token", &["sq0atp-", "sq0csp-", "sq0csb-"], Url, 22..=OR_MORE),
    form("shopify-token", &["shpat_", "shpss_", "shpca_", "shppa_"], Hex, 32..=OR_MORE),
    // Chat and mail
    form("slack-token", &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxc-", "xapp-", "xwfp-"], Url, 20..=OR_MORE),
    form("slack-token", &["xoxe-", "xoxe."], Url, 20..=OR_MORE),
    form("slack-webhook", &["hooks.slack.com/services/"], Path, 40..=OR_MORE),
    form("slack-webhook", &["hooks.slack.com/workflows/", "hooks.slack.com/triggers/"], Path, 40..=OR_MORE),
    form("brevo-key", &["xkeysib-", "xsmtpsib-"], Url, 64..=OR_MORE),
    form("discord-webhook", &["discord.com/api/webhooks/", "discordapp.com/api/webhooks/"], Path, 60..=OR_MORE),
    form("telegram-token", &[":AA"], Url, 33..=33),
    form("sendgrid-key", &["SG."], Dotted, 66..=66),
    // Package registries
    form("npm-token", &["npm_"], Alphanumeric, 36..=OR_MORE),
    form("pypi-token", &["pypi-"], Url, 50..=OR_MORE),
    form("crates-token", &["cio_tp_", "cio"], Alphanumeric, 32..=32),
    form("rubygems-key", &["rubygems_"], Hex, 48..=OR_MORE),
    form("nuget-key", &["oy2"], Alphanumeric, 43..=43),
    form("docker-token", &["dckr_pat_", "dckr_oat_"], Url, 24..=OR_MORE),
    form("jfrog-token", &["AKCp", "cmVmdGtu"], Alphanumeric, 56..=69),
    // Keys that fit on one line
    form("private-key", &["AGE-SECRET-KEY-1"], Capitals, 58..=58),
];
