package weft.examples;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.SplittableRandom;
import weft.rpc.RpcClient;
import weft.rpc.RpcException;
import weft.rpc.RpcServer;

/** Uses the {@link BlockStore}. */
public record BlockClient(RpcClient client) {
    /** Stores a value. */
    public void put(int key, MemorySegment value) throws RpcException {
        client.procedure("put").withHeader(header(key)).call(value, MemorySegment.NULL);
    }

    /** Reads a value into the start of a buffer, and returns its length. */
    public int get(int key, MemorySegment buffer) throws RpcException {
        return client.procedure("get").withHeader(header(key)).call(MemorySegment.NULL, buffer);
    }

    private static byte[] header(int key) {
        return ByteBuffer.allocate(4).putInt(key).array();
    }

    /** With {@code ADDRESS FILE}, serves a store. With {@code ADDRESS}, tries one. With nothing, does both. */
    public static void main(String[] arguments) throws IOException {
        if (arguments.length == 2) {
            IO.println("serving on "
                    + BlockStore.serve(arguments[0], Path.of(arguments[1]), 128 << 20)
                            .address());
        } else if (arguments.length == 1) {
            tryOut(arguments[0]);
        } else {
            Path file = Files.createTempFile("blocks", "");
            try (RpcServer server = BlockStore.serve("scm://127.0.0.1:0", file, 32 << 20)) {
                tryOut(server.address().toString());
            } finally {
                Files.delete(file);
            }
        }
    }

    private static void tryOut(String address) throws IOException {
        try (RpcClient client = RpcClient.connect(address)) {
            var store = new BlockClient(client);
            MemorySegment buffer = Arena.ofAuto().allocate(BlockStore.LARGEST);
            for (int key = 0; 16 << key <= BlockStore.LARGEST; key++) {
                byte[] value = new byte[16 << key];
                new SplittableRandom(key).nextBytes(value);
                store.put(key, MemorySegment.ofArray(value));
                if (buffer.asSlice(0, store.get(key, buffer)).mismatch(MemorySegment.ofArray(value)) >= 0) {
                    throw new IOException("the value of " + value.length + " bytes came back changed");
                }
            }
            IO.println(
                    "values of 16 B to 8 MiB came back, in " + client.counters().calls() + " calls");
        }
    }
}
