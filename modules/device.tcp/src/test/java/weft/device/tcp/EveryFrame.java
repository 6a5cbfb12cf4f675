package weft.device.tcp;

import java.lang.foreign.MemorySegment;
import java.util.Map;
import weft.device.MemoryRegion;
import weft.device.Post;

/** A program that puts every kind of frame on the wire, for a protocol analyser to judge. It takes {@code tcp.crc}. */
final class EveryFrame {
    private static final int LARGE = 150_001;

    private EveryFrame() {}

    static void main(String[] arguments) throws Exception {
        try (Node client = new Node("127.0.0.1", Map.of("tcp.crc", arguments[0]));
                Node server = new Node()) {
            End.Both link = End.connect(client, server);
            End near = link.near();
            MemorySegment data = client.random(LARGE).segment();
            MemoryRegion remote = server.allocate(LARGE);
            long address = remote.address();
            int key = remote.remoteKey();
            int none = MemoryRegion.NO_KEY;
            for (int size : new int[] {0, 1, 2, 3, 64, LARGE}) {
                for (int i = 0; i < 3; i++) {
                    link.far().receive(i, remote);
                }
                near.post(pair -> pair.send(1, data, 0, size, none, 0, 0)
                        && pair.send(2, data, 0, size, none, Post.IMMEDIATE, 7)
                        && pair.write(3, data, 0, size, none, address, key, Post.IMMEDIATE, 8)
                        && pair.read(4, data, 0, size, none, address, key, Post.SIGNALLED));
                expect(near, "4 sent");
            }
            near.post(pair -> pair.fetchAdd(5, data, 0, none, address, key, 1111, 0)
                    && pair.compareAndSwap(6, data, 0, none, address, key, 2222, 3333, Post.SIGNALLED));
            expect(near, "6 sent");
            near.post(pair -> pair.write(7, data, 0, 8, none, address + LARGE, key, Post.SIGNALLED, 0));
            expect(near, "7 REMOTE_ACCESS");
        }
    }

    private static void expect(End end, String expected) throws InterruptedException {
        String actual = Node.take(end.sends);
        if (!actual.equals(expected)) {
            throw new AssertionError("expected " + expected + " but got " + actual);
        }
    }
}
