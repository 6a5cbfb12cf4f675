package weft.bench;

import weft.bench.process.BenchProcess;

/** Prints the command that starts a JVM with this module's classes, one argument a line. */
final class JavaCommand {
    private JavaCommand() {}

    static void main() {
        BenchProcess.jvm().forEach(IO::println);
    }
}
