//! The lowered programs, as `listing` shows them.

use crate::cases::CASES;

#[test]
fn listings() {
    for case in CASES {
        let problem = case.parse();
        let listing = problem.lower().unwrap().listing(&problem.text.names);
        insta::with_settings!({ omit_expression => true, description => case.rows }, {
            insta::assert_snapshot!(case.name, listing);
        });
    }
}
