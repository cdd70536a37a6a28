//! Runs the binary, with a folder of its own for files.

use serde_json::Value;

pub struct Ran {
    pub exit: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn of(command: &mut assert_cmd::Command) -> Self {
        let output = command.output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { exit: output.status.code().unwrap(), out, err }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}: {}{}", self.out, self.err))
    }
}

pub fn throng(arguments: &[&str]) -> Ran {
    Ran::of(assert_cmd::cargo::cargo_bin_cmd!("throng").args(arguments))
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    /// Returns the file's path.
    pub fn write(&self, name: &str, content: &str) -> String {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self.path(name)
    }

    /// The binary, to run in this folder. Spaces part the arguments.
    pub fn command(&self, arguments: &str) -> assert_cmd::Command {
        let mut command = assert_cmd::cargo::cargo_bin_cmd!("throng");
        command.current_dir(self.0.path()).args(arguments.split_whitespace());
        command
    }

    pub fn throng(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    /// A shell in this folder, whose `script` can call `throng`.
    pub fn shell(&self, script: &str) -> assert_cmd::Command {
        let script = format!("throng() {{ \"$0\" \"$@\"; }}; {script}");
        let mut command = assert_cmd::Command::new("sh");
        command.current_dir(self.0.path()).args(["-c", &script, env!("CARGO_BIN_EXE_throng")]);
        command
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }
}
