package weft.examples;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Objects;
import weft.rpc.Request;
import weft.rpc.RpcOptions;
import weft.rpc.RpcServer;

/**
 * Values of up to 8 MiB under numbered keys, served from a mapped file. The file holds the end of the data, an index
 * and then the values. A value is never overwritten, so a put that is cut short leaves the old one in place.
 */
public final class BlockStore {
    /** The longest value. */
    public static final int LARGEST = 8 << 20;

    private static final int KEYS = 4096;
    private static final long FIRST_VALUE = 8 + 8L * KEYS;

    private final MemorySegment file;

    private BlockStore(MemorySegment file) {
        this.file = file;
    }

    /** Serves a file, which it creates if need be. All handlers run on the server's one thread, so none needs a lock. */
    public static RpcServer serve(String address, Path path, long capacity) throws IOException {
        BlockStore store;
        try (FileChannel channel = FileChannel.open(path, CREATE, READ, WRITE)) {
            store = new BlockStore(channel.map(FileChannel.MapMode.READ_WRITE, 0, capacity, Arena.ofAuto()));
        }
        RpcServer server = RpcServer.listen(address, RpcOptions.defaults().withMaxPayload(LARGEST));
        server.register(store.file); // A client writes a long value straight into the file,
        MemorySegment shared = server.share(path).segment(); // and reads it straight from there.
        return server.handleInline("put", store::reserve, store::commit)
                .handleInline("get", request -> store.find(request, shared))
                .start();
    }

    private MemorySegment reserve(Request request) throws IOException {
        long start = Math.max(file.get(JAVA_LONG, 0), FIRST_VALUE);
        if (request.size() > file.byteSize() - start) {
            throw new IOException("the store is full");
        }
        file.set(JAVA_LONG, 0, start + request.size());
        return file.asSlice(start, request.size());
    }

    private MemorySegment commit(Request request) {
        long start = request.payload().address() - file.address();
        file.set(JAVA_LONG, entryOf(request), (start << 24) | request.size());
        return MemorySegment.NULL;
    }

    private MemorySegment find(Request request, MemorySegment shared) throws IOException {
        long entry = file.get(JAVA_LONG, entryOf(request));
        if (entry == 0) {
            throw new IOException("nothing is stored under that key");
        }
        return shared.asSlice(entry >>> 24, entry & 0xff_ffff);
    }

    private static long entryOf(Request request) {
        return 8 + 8L * Objects.checkIndex(ByteBuffer.wrap(request.header()).getInt(), KEYS);
    }
}
