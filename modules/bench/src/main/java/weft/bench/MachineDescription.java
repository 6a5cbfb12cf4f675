package weft.bench;

import io.aeron.AeronVersion;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import weft.bench.process.BenchProcess;

/** Describes the hardware, the software and the commit of a run. */
final class MachineDescription {
    private MachineDescription() {}

    static String hardware() throws IOException {
        String processor = Files.readString(Path.of("/proc/cpuinfo"));
        return Runtime.getRuntime().availableProcessors() + " cores of "
                + find("model name\\s*: (.*)", processor).orElse(System.getProperty("os.arch"))
                + find("cpu family\\s*: (.*)", processor)
                        .map(family -> " (family " + family + ")")
                        .orElse("")
                + (processor.contains(" hypervisor") ? " in a virtual machine" : "");
    }

    static String software() {
        return String.join(
                ", ",
                "Linux "
                        + find("(\\d+\\.\\d+)", System.getProperty("os.version"))
                                .orElse(""),
                System.getProperty("java.vendor") + " JDK " + System.getProperty("java.version"),
                "UCX " + ask("(?i)version[ =:]+([\\d.]+)", "ucx_info", "-v").orElse("missing"),
                "Aeron " + AeronVersion.VERSION,
                "libfabric "
                        + ask("libfabric: (\\S+)", "fi_info", "--version")
                                .or(() -> ask("(\\S+)", "pkg-config", "--modversion", "libfabric"))
                                .orElse("of unknown version"));
    }

    static String commit(Path checkout) {
        String directory = checkout.toString();
        boolean changed = ask("(.+)", "git", "-C", directory, "status", "--porcelain", "modules")
                .isPresent();
        return ask("(\\w+)", "git", "-C", directory, "rev-parse", "--short", "HEAD")
                .map(commit -> commit + (changed ? " with changes" : ""))
                .orElse("unknown");
    }

    private static Optional<String> ask(String pattern, String... command) {
        try (BenchProcess child = BenchProcess.start(List.of(command))) {
            return find(pattern, String.join("\n", child.output()));
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    private static Optional<String> find(String pattern, String text) {
        Matcher matcher = Pattern.compile(pattern).matcher(text);
        return matcher.find() ? Optional.of(matcher.group(1)) : Optional.empty();
    }
}
