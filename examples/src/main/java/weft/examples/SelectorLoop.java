package weft.examples;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import weft.fabric.Address;
import weft.fabric.CompletionQueue;
import weft.fabric.ConnectionRequest;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.Listener;
import weft.fabric.MessageHandler;

/** One thread with a {@link Selector} relays a pipe to a Weft connection, and serves that connection's other end too. */
public final class SelectorLoop implements MessageHandler {
    private static final int PIECE = 16 * 1024;
    private static final int TOTAL = 8 << 20;
    private static final EndpointOptions MESSAGES =
            EndpointOptions.of(EndpointKind.MESSAGE).withInPlaceReceives(PIECE);

    private final ByteBuffer piece = ByteBuffer.allocateDirect(PIECE);
    private final MemorySegment bytes = MemorySegment.ofBuffer(piece);
    private long arrived;
    private boolean ended;

    private SelectorLoop() {}

    /** Takes the address to listen on. */
    public static void main(String[] arguments) throws IOException {
        Address address = Address.parse(arguments[0]);
        Pipe pipe = Pipe.open();
        Thread.ofVirtual().start(() -> produce(pipe.sink()));
        try (Selector selector = Selector.open();
                Pipe.SourceChannel source = pipe.source();
                Fabric fabric = Fabric.open(address)) {
            SelectionKey key = source.configureBlocking(false).register(selector, SelectionKey.OP_READ);
            IO.println(new SelectorLoop().run(selector, key, fabric, address) + " bytes arrived");
        }
    }

    private long run(Selector selector, SelectionKey key, Fabric fabric, Address address) throws IOException {
        CompletionQueue queue = fabric.createQueue(1);
        Listener listener = fabric.connections().listen(address, MESSAGES);
        Endpoint relay = fabric.connections().connect(listener.address(), queue, MESSAGES);

        Runnable wakeUp = selector::wakeup;
        listener.onRequest(wakeUp);
        while (!ended) {
            if (queue.notifyWhenReady(wakeUp)) {
                selector.select();
            } else {
                selector.selectNow();
            }
            selector.selectedKeys().clear();
            for (ConnectionRequest request; (request = listener.poll()) != null; ) {
                request.accept(queue);
            }
            queue.poll(this, 64);
            forward(key, relay);
        }
        return arrived;
    }

    /** Moves one piece from the pipe to the endpoint. While the endpoint has no room, the pipe is left alone. */
    private void forward(SelectionKey key, Endpoint relay) throws IOException {
        if (!key.isValid()) {
            return;
        }
        if (piece.position() == 0 && ((Pipe.SourceChannel) key.channel()).read(piece) < 0) {
            key.cancel();
            relay.close();
            return;
        }
        if (piece.position() > 0 && relay.trySend(bytes, 0, piece.position())) {
            piece.clear();
        }
        key.interestOps(piece.position() == 0 ? SelectionKey.OP_READ : 0);
    }

    @Override
    public void onMessage(Endpoint source, MemorySegment segment, long offset, int length) {
        arrived += length;
    }

    @Override
    public void onEnd(Endpoint source) {
        if (source.failure() != null) {
            throw new UncheckedIOException(source.failure());
        }
        source.close();
        ended = true;
    }

    private static void produce(Pipe.SinkChannel sink) {
        try (sink) {
            for (ByteBuffer all = ByteBuffer.allocate(TOTAL); all.hasRemaining(); ) {
                sink.write(all);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
