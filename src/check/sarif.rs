//! Findings in the Static Analysis Results Interchange Format, version 2.1.0.

use std::fmt::Write;

use serde_json::{Value, json};

use super::report::{Finding, Location};
use super::rule::{Rule, Severity};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// A log of findings. What a game has wrong by itself follows them, as results that fail nothing.
pub fn sarif<'a>(
    findings: impl IntoIterator<Item = &'a Finding>,
    of_game: impl IntoIterator<Item = &'a Finding>,
) -> Value {
    let informational = |mut result: Value| {
        (result["kind"], result["level"]) = (json!("informational"), json!("none"));
        result
    };
    let of_game = of_game.into_iter().map(result).map(informational);
    let results: Vec<Value> = findings.into_iter().map(result).chain(of_game).collect();
    let rules = Rule::ALL.iter().map(|rule| {
        json!({
            "id": rule.id(),
            "shortDescription": { "text": rule.summary() },
            "help": { "text": rule.fix() },
            "defaultConfiguration": { "level": level(rule.severity()) },
        })
    });
    let driver = json!({ "name": "multiprogs", "version": env!("CARGO_PKG_VERSION"), "rules": Vec::from_iter(rules) });
    json!({ "$schema": SCHEMA, "version": "2.1.0", "runs": [{ "tool": { "driver": driver }, "results": results }] })
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Unchecked => "note",
    }
}

fn result(finding: &Finding) -> Value {
    let lines = [&finding.message].into_iter().chain(&finding.notes).chain([&finding.help]).chain(&finding.replay);
    // Braces mark placeholders in a message, and brackets mark links.
    let text = Vec::from_iter(lines.map(String::as_str)).join("\n").replace('{', "{{").replace('}', "}}");
    json!({
        "ruleId": finding.rule.id(),
        "ruleIndex": finding.rule as usize,
        "level": level(finding.severity),
        "message": { "text": text.replace("](", "\\](") },
        "locations": [location(&finding.location)],
    })
}

fn location(location: &Location) -> Value {
    let physical = match &location.source {
        Some(at) => json!({ "artifactLocation": { "uri": uri(&at.file) }, "region": { "startLine": at.line.max(1) } }),
        None => json!({ "artifactLocation": { "uri": uri(&location.file) } }),
    };
    let logical = location.function.iter().map(|function| {
        json!({ "name": function, "fullyQualifiedName": format!("{}:{function}", location.file), "kind": "function" })
    });
    json!({ "physicalLocation": physical, "logicalLocations": Vec::from_iter(logical) })
}

fn uri(path: &str) -> String {
    let is_absolute = std::path::Path::new(path).is_absolute();
    let mut uri = String::from(if is_absolute { "file:///" } else { "" });
    for byte in path.replace('\\', "/").trim_start_matches('/').bytes() {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) || (is_absolute && byte == b':') {
            uri.push(byte.into());
        } else {
            _ = write!(uri, "%{byte:02X}");
        }
    }
    uri
}
