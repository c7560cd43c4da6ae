//! The results as JUnit XML, which CI services show.

use std::fmt::Write;

use super::report::{Case, Report};

pub(super) fn write(report: &Report) -> String {
    let Report { tests, failed, seconds, .. } = report;
    let totals =
        format!(r#"name="multiprogs" tests="{}" failures="{failed}" errors="0" time="{seconds:.3}""#, tests.len());
    let mut xml =
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>\n  <testsuite {totals}>\n");
    for Case { name, failure, output, seconds } in tests {
        _ = writeln!(
            xml,
            r#"    <testcase name="{0}" classname="multiprogs" file="{0}" time="{seconds:.3}">"#,
            escaped(name)
        );
        if let Some(failure) = failure {
            let summary = escaped(failure.lines().next().unwrap_or_default());
            _ = writeln!(xml, r#"      <failure message="{summary}">{}</failure>"#, escaped(failure));
        }
        if !output.is_empty() {
            _ = writeln!(xml, "      <system-out>{}</system-out>", escaped(output));
        }
        xml.push_str("    </testcase>\n");
    }
    xml + "  </testsuite>\n</testsuites>\n"
}

/// XML has no way to write most control characters.
fn escaped(text: &str) -> String {
    let is_illegal = |it: char| it.is_control() && !"\n\t".contains(it) || "\u{fffe}\u{ffff}".contains(it);
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;").replace(is_illegal, "?")
}
