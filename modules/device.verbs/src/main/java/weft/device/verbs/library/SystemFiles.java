package weft.device.verbs.library;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the RDMA configuration from the files under a root directory. An unreadable file counts as empty. */
public record SystemFiles(Path root) {
    public static final SystemFiles THIS = new SystemFiles(Path.of("/"));

    private static final int CAP_IPC_LOCK = 14;

    /** The names in a directory, sorted. */
    public List<String> list(String directory) {
        try (Stream<Path> entries = Files.list(root.resolve(directory))) {
            return entries.map(entry -> entry.getFileName().toString()).sorted().toList();
        } catch (IOException | UncheckedIOException _) {
            return List.of();
        }
    }

    public String read(String file) {
        try {
            return Files.readString(root.resolve(file)).strip();
        } catch (IOException _) {
            return "";
        }
    }

    public boolean has(String file) {
        return Files.exists(root.resolve(file));
    }

    /** Really opens the file, because a control group can forbid what the file's mode allows. */
    public boolean mayOpen(String file) {
        try {
            FileChannel.open(root.resolve(file), StandardOpenOption.READ, StandardOpenOption.WRITE)
                    .close();
            return true;
        } catch (IOException _) {
            return false;
        }
    }

    public boolean isContainer() {
        return has(".dockerenv") || has("run/.containerenv") || has("run/secrets/kubernetes.io");
    }

    /** Returns the limit in bytes, or nothing if there is no limit or this process is exempt. */
    public OptionalLong lockedMemoryLimit() {
        String limit = find("proc/self/limits", "Max locked memory\\s+(\\d{1,18})\\s");
        String capabilities = find("proc/self/status", "CapEff:\\s+(\\p{XDigit}{1,16})");
        boolean exempt = !capabilities.isEmpty() && (Long.parseUnsignedLong(capabilities, 16) >> CAP_IPC_LOCK & 1) != 0;
        return limit.isEmpty() || exempt ? OptionalLong.empty() : OptionalLong.of(Long.parseLong(limit));
    }

    public String lockedMemoryFix() {
        return isContainer()
                ? "start the container with --ulimit memlock=-1, or give it the IPC_LOCK capability"
                : "run 'ulimit -l unlimited', after allowing it with '* - memlock unlimited' in"
                        + " /etc/security/limits.conf (for a service: LimitMEMLOCK=infinity)";
    }

    /** Returns the {@code rdma.max} files of this process's control group and of the groups above it. */
    public List<String> controlGroupFiles() {
        List<String> files = new ArrayList<>();
        for (Path group = Path.of(find("proc/self/cgroup", "(?m)^0::(/.*)$"));
                group != null;
                group = group.getParent()) {
            files.add(Path.of("sys/fs/cgroup", group.toString(), "rdma.max").toString());
        }
        return files;
    }

    private String find(String file, String pattern) {
        Matcher matcher = Pattern.compile(pattern).matcher(read(file));
        return matcher.find() ? matcher.group(1) : "";
    }
}
