//! Failures and success noise as test runners, compilers and package managers print them.

use crate::text::failures::{is_failure, is_success_noise};

const FAILURES: &[&str] = &[
    "3 failed, 447 passed",
    "test parse::empty ... FAILED",
    "error[E0308]: mismatched types",
    "thread 'main' panicked at src/main.rs:4:5:",
    "        FAIL [   0.004s] shop cart::empty",
    "--- FAIL: TestParse (0.00s)",
    "./main.go:5:2: undefined: total",
    "WARNING: DATA RACE",
    "exit status 2",
    "E   assert 1 == 2",
    "tests/test_cart.py ..F....                     [ 50%]",
    "..E...",
    "OSError: [Errno 28]",
    "shop/cart.py:1:8: F401 `os` imported but unused",
    "src/a.ts(3,1): error TS2304: Cannot find name 'x'.",
    "npm ERR! code 1",
    "  code: 'ERR_MODULE_NOT_FOUND',",
    "ENOENT: open 'a.txt'",
    "not ok 4 - adds",
    "  ✗ adds numbers",
    "  ● Cart › adds numbers",
    "   × adds numbers 4ms",
    "(fail) cart > adds [0.31ms]",
    "  2 failing",
    "# fail 10",
    "java.lang.NullPointerException",
    "Tests run: 9, Failures: 0, Errors: 2",
    "> Task :app:test FAILED",
    "Failed!  - Failed:     1, Passed:    40",
    "[  FAILED  ] Cart.Adds (0 ms)",
    "2/5 Test #2: cart .....***Failed    0.01 sec",
    "make: *** [all] Fehler 2",
    "ld.lld: undefined symbol: total",
    "SUMMARY: AddressSanitizer: heap-use-after-free",
    "12 examples, 1 failure",
    "E: Package 'shop' has no installation candidate",
    "'tsc' is not recognized as an internal or external command",
    "编译错误：缺少分号",
    // These also look like success.
    "40 PASSED, 2 FAILED",
    "PASS: 10 FAIL: 2",
    "✓ 10 passed ✗ 2 failed",
    "Error: 0 is not a valid port",
    "worker 0 failed",
    "shop 2.0 failed to build",
    "Downloading shop v1.2.0 failed",
    "src/errors.c:3:1: error: expected ';'",
    "\x1b[31merror\x1b[0m: expected ';'",
    "ok 50%\rfatal: early EOF",
];

const HARMLESS: &[&str] = &[
    "test result: ok. 12 passed; 0 failed; 0 ignored",
    "test error::shows_cause ... ok",
    "   Compiling thiserror v2.0.1",
    "   Compiling quick-error v2.0.1",
    "  ✓ reports an error for bad input",
    "\x1b[32m✓\x1b[0m fails when the cart is empty",
    "(pass) throws TypeError [0.10ms]",
    " 0 fail",
    "ℹ fail 0\r\n",
    "> jest --fail-fast",
    "=== RUN   TestParseError",
    "ok  \tshop/errors\t0.01s",
    "tests/test_errors.py::test_raises[ValueError] PASSED [ 10%]",
    "Found 0 errors.",
    "Tests run: 9, Failures: 0, Errors: 0, Skipped: 1",
    "Passed!  - Failed:     0, Passed:    41",
    "    0 Error(s)",
    "100% tests passed, 0 tests failed out of 5",
    "[ 10%] Building C object src/error.c.o",
    "12 examples, 0 failures",
    "web : ok=4 failed=0    skipped=1",
    "resized to 1920×1080",
];

/// A line for each thing that went well, with `@` for its number, and how the run ends.
const CLEAN_RUNS: &[(&str, &str)] = &[
    ("test cart::case_@ ... ok", "test result: ok. 60 passed; 0 failed; 0 ignored"),
    ("   Compiling part@ v1.0.@", "    Finished `dev` profile in 9.1s"),
    ("        PASS [   0.004s] shop case_@", "     Summary [   0.2s] 60 tests run: 60 passed"),
    ("=== RUN   TestCase@\n--- PASS: TestCase@ (0.00s)", "PASS\nok  \tshop\t0.01s"),
    ("ok  \tshop/part@\t(cached)\n?   \tshop/cmd@\t[no test files]", ""),
    ("tests/test_@.py ..s.     [ @%]", "===== 180 passed, 60 skipped in 1.2s ====="),
    ("tests/test_a.py::test_@ PASSED [ @%]", "===== 60 passed in 1.2s ====="),
    ("test_@ (tests.Cart.test_@) ... ok", "Ran 60 tests in 0.1s\n\nOK"),
    ("PASS src/part@.test.ts", "Tests:       60 passed, 60 total"),
    (" \x1b[32m✓\x1b[39m src/part@.test.ts (3 tests) 4ms\r", " Tests  180 passed (180)\r"),
    ("✔ case @ (0.4ms)", "ℹ tests 60\nℹ pass 60\nℹ fail 0"),
    ("(pass) case @ [0.10ms]", " 60 pass\n 0 fail"),
    ("case @ ... ok (1ms)", "ok | 60 passed | 0 failed (80ms)"),
    ("[ RUN      ] Cart.Case@\n[       OK ] Cart.Case@ (0 ms)", "[  PASSED  ] 60 tests."),
    (
        "    Start @: case@\n@/60 Test #@: case@ .....   Passed    0.01 sec",
        "100% tests passed, 0 tests failed out of 60",
    ),
    ("[ @%] Building CXX object part@.o\n[ @%] Built target part@", ""),
    ("> Task :part@:compileJava UP-TO-DATE", "BUILD SUCCESSFUL in 4s"),
    ("  Passed Cart.Case@ [1 ms]", "Passed!  - Failed:     0, Passed:    60"),
    ("Collecting part@\n  Using cached part@.whl", "Successfully installed 60 packages"),
];

fn repeated(line: &str) -> String {
    (1..=60).map(|number| line.replace('@', &number.to_string()) + "\n").collect()
}

#[test]
fn failures_of_many_tools_are_known() {
    let missed: Vec<_> = FAILURES.iter().filter(|line| !is_failure(line)).collect();
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn a_clean_run_has_no_failure() {
    let mistaken: Vec<_> = HARMLESS.iter().filter(|line| is_failure(line)).collect();
    assert!(mistaken.is_empty(), "{mistaken:#?}");
}

#[test]
fn a_clean_run_is_noise_until_one_line_fails() {
    for (line, end) in CLEAN_RUNS {
        let run = repeated(line);
        assert!(is_success_noise(&format!("{run}\n{end}\n")), "{line}");
        for failure in FAILURES {
            assert!(!is_success_noise(&format!("{failure}\n{run}{end}")), "{failure} in {line}");
        }
    }
}

#[test]
fn data_and_prose_are_not_noise() {
    for line in [r#"{"id":@,"status":"ok"},"#, "Chapter @: the file written by the tool.", "@,ok,200", "Wait@..."] {
        assert!(!is_success_noise(&repeated(line)), "{line}");
    }
    assert!(!is_success_noise(&format!("The answer is 42.{}That is all.", "\n".repeat(40))));
}
