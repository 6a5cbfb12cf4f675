package weft.bench.row;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import weft.bench.process.BenchProcess;
import weft.bench.process.HostPair;
import weft.bench.process.ScratchDirectory;
import weft.bench.process.SelfSigned;
import weft.bench.report.Finding;
import weft.tool.text.Text;

/**
 * Times {@code weft copy} beside {@code tar} through {@code weft cat} plus {@code sync}, watches its memory, and kills
 * it. A time runs from the sender's start until the files are on the disk, which is that of the temporary directory.
 */
public final class CopyCheck extends Check {
    private static final int FILES = 10_000;
    private static final int FILES_IN_A_DIRECTORY = 1000;
    private static final int KILLS = 6;
    /** The allowed growth covers late JIT work. Keeping 200 bytes for each file would exceed it. */
    private static final int GROWTH_MIB = 16;

    private final List<String> weft;
    private final boolean apart;

    /** If {@code apart}, the two ends are in two network namespaces, on tcp with mutual TLS. */
    public CopyCheck(List<String> weft, boolean apart) {
        super(apart ? "copy-tls" : "copy-shm", "weft copy" + (apart ? " between namespaces, on tcp with TLS" : ""));
        this.weft = weft;
        this.apart = apart;
    }

    @Override
    List<Finding> run() throws IOException, InterruptedException {
        try (ScratchDirectory scratch = ScratchDirectory.temporary();
                HostPair hosts = apart ? HostPair.namespaces() : HostPair.local()) {
            List<String> tls =
                    apart ? new SelfSigned(scratch.path()).create(HostPair.FAR).options() : List.of();
            var copies = new Copies(weft, hosts, tls, scratch.path());
            Path small = smallFiles(scratch.path().resolve("small"), FILES);
            var findings = new ArrayList<Finding>();
            findings.add(copies.race("10,000 files of 1 KiB", small, 3));
            double few = copies.peakMebibytes(small);
            double many = copies.peakMebibytes(smallFiles(scratch.path().resolve("many"), 10 * FILES));
            findings.add(new Finding("growth from 10,000 files to 100,000", many - few, GROWTH_MIB, "MiB"));
            largeFile(small.resolve("large"), 200);
            findings.addAll(copies.killAndFinish(small));
            findings.add(copies.race("4 GiB", largeFile(scratch.path().resolve("large"), 4096), 1));
            return findings;
        }
    }

    private static Path smallFiles(Path tree, int count) throws IOException {
        var random = new Random(count);
        byte[] bytes = new byte[1024];
        for (int first = 0; first < count; first += FILES_IN_A_DIRECTORY) {
            Path directory = Files.createDirectories(tree.resolve("d" + first));
            for (int i = 0; i < FILES_IN_A_DIRECTORY; i++) {
                random.nextBytes(bytes);
                Files.write(directory.resolve("f" + i), bytes);
            }
        }
        return tree;
    }

    private static Path largeFile(Path file, int mebibytes) throws IOException {
        byte[] block = new byte[1 << 20];
        new Random(1).nextBytes(block);
        try (var out = Files.newOutputStream(file)) {
            for (int i = 0; i < mebibytes; i++) {
                block[i]++;
                out.write(block);
            }
        }
        return file;
    }

    private static void execute(Object... command) throws IOException {
        try (BenchProcess process = BenchProcess.start(BenchProcess.with(List.of(), command))) {
            process.output();
        }
    }

    /** Each copy has a new directory, because ext4 is slow to create files where it has just removed some. */
    private record Copies(List<String> weft, HostPair hosts, List<String> tls, Path scratch) {
        Finding race(String what, Path source, int rounds) throws IOException {
            double[] ours = new double[rounds];
            double[] theirs = new double[rounds];
            for (int round = 0; round < rounds; round++) {
                theirs[round] = secondsOfTar(source);
                ours[round] = secondsOfCopy(source, newDirectory());
            }
            Arrays.sort(ours);
            Arrays.sort(theirs);
            double copy = ours[rounds / 2];
            double tar = theirs[rounds / 2];
            return new Finding(
                    Text.format("%s: %.2f s, against tar's %.2f s", what, copy, tar), copy / tar, 1, "times");
        }

        private double secondsOfCopy(Path source, Path into) throws IOException {
            try (BenchProcess receiver = receiver(into)) {
                String address = listeningAddress(receiver);
                long start = System.nanoTime();
                try (BenchProcess sender = sender(source, address)) {
                    sender.awaitSuccess();
                    receiver.awaitSuccess();
                }
                return (System.nanoTime() - start) / 1e9;
            }
        }

        private double secondsOfTar(Path source) throws IOException {
            String unpack = "\"$@\" </dev/null | tar x -C \"$0\" && sync";
            String pack = "tar c -C \"${0%/*}\" \"${0##*/}\" | \"$@\"";
            try (BenchProcess receiver =
                    start(shell(hosts.far(), unpack, newDirectory()), "cat", "--listen", hosts.address())) {
                String address = listeningAddress(receiver);
                long start = System.nanoTime();
                try (BenchProcess sender = start(shell(hosts.near(), pack, source), "cat", address)) {
                    sender.awaitSuccess();
                    receiver.awaitSuccess();
                }
                return (System.nanoTime() - start) / 1e9;
            }
        }

        /** The larger of the two ends' peaks. */
        double peakMebibytes(Path source) throws IOException, InterruptedException {
            long peak = 0;
            try (BenchProcess receiver = receiver(newDirectory());
                    BenchProcess sender = sender(source, listeningAddress(receiver))) {
                while (sender.process().isAlive()) {
                    peak = Math.max(peak, Math.max(peakKibibytes(receiver), peakKibibytes(sender)));
                    Thread.sleep(20);
                }
                sender.awaitSuccess();
                receiver.awaitSuccess();
            }
            return peak / 1024.0;
        }

        private static long peakKibibytes(BenchProcess end) {
            try {
                return Long.parseLong(
                        BenchProcess.status(end.process().pid(), "VmHWM").replace(" kB", ""));
            } catch (IOException _) {
                return 0; // It has just ended.
            }
        }

        /** Kills each end in turn, each time a little further into one copy, and then lets the copy finish. */
        List<Finding> killAndFinish(Path source) throws IOException, InterruptedException {
            double seconds = secondsOfCopy(source, newDirectory());
            Path into = newDirectory();
            var random = new Random(1);
            long partial = 0;
            for (int kill = 0; kill < KILLS; kill++) {
                try (BenchProcess receiver = receiver(into);
                        BenchProcess sender = sender(source, listeningAddress(receiver))) {
                    Thread.sleep((long) (seconds * 1000 * (0.4 + 0.6 * (kill + random.nextDouble()) / KILLS)));
                    (kill % 2 == 0 ? receiver : sender)
                            .process()
                            .destroyForcibly()
                            .waitFor();
                    // A receiver whose sender had not yet connected would wait for ever.
                    receiver.process().waitFor(Duration.ofSeconds(1));
                    receiver.process().destroyForcibly().waitFor();
                }
                partial += differing(into, scratch);
            }
            secondsOfCopy(source, into);
            Path copy = into.resolve(source.getFileName());
            return List.of(
                    new Finding("partial files with a name, after " + KILLS + " kills", partial, 1, ""),
                    new Finding(
                            "files that differ after the last run",
                            differing(source, copy) + differing(copy, source),
                            1,
                            ""));
        }

        /** Counts the files in one tree that the other lacks, or has with other bytes, another mode or another time. */
        private static long differing(Path tree, Path other) throws IOException {
            long count = 0;
            try (Stream<Path> all = Files.walk(tree)) {
                for (Path file : all.filter(Files::isRegularFile).toList()) {
                    Path twin = other.resolve(tree.relativize(file));
                    boolean same = Files.exists(twin)
                            && Files.mismatch(file, twin) < 0
                            && Files.getLastModifiedTime(file).equals(Files.getLastModifiedTime(twin))
                            && Files.getPosixFilePermissions(file).equals(Files.getPosixFilePermissions(twin));
                    count += same ? 0 : 1;
                }
            }
            return count;
        }

        private Path newDirectory() throws IOException {
            Path directory = Files.createTempDirectory(scratch, "into");
            execute("sync");
            return directory;
        }

        private BenchProcess receiver(Path into) throws IOException {
            return start(hosts.far(), "copy", "--listen", hosts.address(), "--into", into);
        }

        private BenchProcess sender(Path source, String address) throws IOException {
            return start(hosts.near(), "copy", source, address);
        }

        private static List<String> shell(List<String> host, String script, Path path) {
            return BenchProcess.with(host, "bash", "-o", "pipefail", "-c", script, path);
        }

        private BenchProcess start(List<String> before, Object... arguments) throws IOException {
            List<String> command = BenchProcess.with(BenchProcess.with(before, weft.toArray()), arguments);
            return BenchProcess.start(BenchProcess.with(command, tls.toArray()));
        }
    }
}
