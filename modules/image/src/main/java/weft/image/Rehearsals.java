package weft.image;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Runs a new image to make its start-up caches and its completion script. */
final class Rehearsals {
    private static final List<String> COMMAND = List.of("--module", "weft.cli/weft.cli.WeftCommand");
    private static final int LIMIT_MINUTES = 5;

    private final Path image;
    private final Path log;

    Rehearsals(Path image, Path work) {
        this.image = image;
        this.log = work.resolve("rehearsal.log");
    }

    void run() throws IOException {
        // Unlike jlink's own option, this skips the second archive, which serves heaps above 32 GB.
        java(Redirect.DISCARD, List.of("-Xshare:dump"));
        weft(
                Redirect.DISCARD,
                "info",
                "-XX:AOTCacheOutput=" + image.resolve("lib/weft.aot"),
                // Cached machine code would be for this processor, and the image may be copied to another.
                "-XX:+UnlockDiagnosticVMOptions",
                "-XX:-AOTAdapterCaching");
        Path completions = Files.createDirectories(image.resolve("share/bash-completion/completions"));
        weft(Redirect.to(completions.resolve("weft").toFile()), "completion", "-XX:TieredStopAtLevel=1");
    }

    private void weft(Redirect output, String subcommand, String... options) throws IOException {
        var arguments = new ArrayList<>(List.of(options));
        arguments.addAll(COMMAND);
        arguments.add(subcommand);
        java(output, arguments);
    }

    private void java(Redirect output, List<String> arguments) throws IOException {
        var builder = new ProcessBuilder(image.resolve("bin/java").toString())
                .redirectOutput(output)
                .redirectError(log.toFile());
        builder.command().addAll(arguments);
        // The image must not depend on who built it.
        builder.environment().keySet().removeIf(name -> name.matches("WEFT_.*|.*JAVA.*_OPTIONS"));
        Process process = builder.start();
        try {
            if (!process.waitFor(LIMIT_MINUTES, TimeUnit.MINUTES) || process.exitValue() != 0) {
                throw new IOException(String.join(" ", builder.command()) + " failed:\n" + Files.readString(log));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("interrupted", e);
        } finally {
            process.destroyForcibly();
        }
    }
}
