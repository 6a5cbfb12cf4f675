package weft.provider.mpxy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** What is left of a daemon's heap after a full collection: its bytes, and the objects that stand for clients' things. */
record Heap(long bytes, long clientsObjects) {
    // Code that runs for the first time leaves classes and method handles behind.
    private static final long SLACK = 512 << 10;
    private static final Pattern CLIENTS = Pattern.compile("weft\\.provider\\.mpxy\\.\\w+\\."
            + "(DaemonClient|DaemonQueuePair|DaemonRegion|McmConnection|McmListener|LookupSocket)");

    static Heap of(ProcessHandle daemon) throws IOException {
        String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
        Process process = new ProcessBuilder(jcmd, Long.toString(daemon.pid()), "GC.class_histogram")
                .redirectErrorStream(true)
                .start();
        List<String> lines = process.inputReader().lines().toList();
        long objects = 0;
        for (String line : lines) {
            String[] columns = line.strip().split(" +", -1);
            if (columns[0].equals("Total")) {
                return new Heap(Long.parseLong(columns[2]), objects);
            }
            if (columns.length > 3 && CLIENTS.matcher(columns[3]).matches()) {
                objects += Long.parseLong(columns[1]);
            }
        }
        throw new IOException("jcmd gave no histogram: " + lines);
    }

    boolean isBackAt(Heap earlier) {
        return clientsObjects == 0 && bytes <= earlier.bytes + SLACK;
    }
}
