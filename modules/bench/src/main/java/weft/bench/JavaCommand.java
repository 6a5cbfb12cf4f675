package weft.bench;

/** Prints the command that starts a JVM with this module's classes, one argument a line. */
final class JavaCommand {
    private JavaCommand() {}

    static void main() {
        Child.jvm().forEach(IO::println);
    }
}
