package weft.bench.row;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import weft.bench.process.BenchProcess;
import weft.bench.process.ScratchDirectory;
import weft.bench.report.Finding;
import weft.rpc.Procedure;
import weft.rpc.RpcClient;
import weft.rpc.RpcServer;

/** The memory that a server and its client take, besides the page cache, when a whole mapped file has been served. */
public final class SharedFileCheck extends Check {
    private static final int VALUE = 1 << 20;
    private static final int VALUES = 512;

    public SharedFileCheck() {
        super("call-file-memory", "Memory besides the page cache, after serving a file of " + VALUES + " MiB");
    }

    @Override
    List<Finding> run() throws IOException {
        try (var scratch = ScratchDirectory.in(Path.of(System.getProperty("java.io.tmpdir")))) {
            Path file = scratch.path().resolve("values");
            try (var out = Files.newOutputStream(file)) {
                byte[] value = new byte[VALUE];
                for (int i = 0; i < VALUES; i++) {
                    out.write(value);
                }
            }
            try (BenchProcess server = BenchProcess.start(BenchProcess.java(SharedFileCheck.class, "serve", file));
                    BenchProcess client =
                            BenchProcess.start(BenchProcess.java(SharedFileCheck.class, "read", server.readLine()))) {
                client.readLine();
                return List.of(finding("server", server), finding("client", client));
            }
        }
    }

    /** A second copy of the file would be four times the limit. */
    private static Finding finding(String who, BenchProcess process) throws IOException {
        double kibibytes = 0;
        for (String field : List.of("RssAnon", "RssShmem")) {
            kibibytes += Long.parseLong(
                    BenchProcess.status(process.process().pid(), field).replaceAll("\\D", ""));
        }
        return new Finding(who, kibibytes / 1024, VALUES / 4.0, "MiB");
    }

    static void main(String[] args) throws IOException {
        if (args[0].equals("serve")) {
            RpcServer server = RpcServer.listen("scm+shm://127.0.0.1:0");
            MemorySegment file = server.share(Path.of(args[1])).segment();
            server.handle(
                    "get",
                    request -> file.asSlice((long) VALUE * request.payload().get(JAVA_INT_UNALIGNED, 0), VALUE));
            IO.println(server.start().address());
        } else {
            Procedure get = RpcClient.connect(args[1]).procedure("get");
            MemorySegment value = Arena.ofAuto().allocate(VALUE);
            for (int i = 0; i < VALUES; i++) {
                get.call(MemorySegment.ofArray(new int[] {i}), value);
            }
            IO.println("read");
        }
        IO.readln();
        System.exit(0);
    }
}
