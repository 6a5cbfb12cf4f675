package weft.sockets.link;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import weft.fabric.Address;
import weft.fabric.ByteStream;
import weft.fabric.CompletionQueue;
import weft.fabric.ConnectionRequest;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.Listener;
import weft.fabric.Reason;

/**
 * Lets a process exit although its peer has not read everything, as the kernel does. The leaver sends what is left in a
 * send buffer over a second connection, the peer's process keeps it in memory and confirms, and only then does the
 * first connection end. Its reader finds those bytes behind the end of the stream.
 */
final class Handover {
    /** An address that programs do not listen on. */
    private static final Address PLACE = new Address("rsocket", "shm", "127.87.69.70", 0);

    private static final Duration TIMEOUT = Duration.ofSeconds(5);
    private static final EndpointOptions OPTIONS =
            EndpointOptions.of(EndpointKind.STREAM).withTimeout(TIMEOUT);
    private static final int BUFFER_BYTES = 64 << 10;

    private final Fabric fabric;
    private final Links links;
    private final Listener listener;

    /** Starts to listen for peers that are leaving. */
    Handover(Fabric fabric, Links links) throws FabricException {
        this.fabric = fabric;
        this.links = links;
        this.listener = fabric.connections().listen(PLACE, OPTIONS);
        listener.onRequest(
                () -> Thread.ofPlatform().name("weft-sockets-handover").daemon().start(this::serve));
    }

    int port() {
        return listener.address().port();
    }

    /** Returns whether the peer has confirmed that it holds all of {@code rest}. */
    boolean give(Greeting peer, Backlog rest) {
        try (CompletionQueue queue = fabric.createQueue(1)) {
            EndpointOptions options = OPTIONS.withPrivateData(peer.toBytes());
            ByteStream stream =
                    fabric.connections().connect(PLACE.withPort(peer.handoverPort()), queue, options).stream();
            rest.copyTo((source, offset, length) -> {
                for (int done = 0; done < length; done += stream.write(source, offset + done, length - done)) {
                    await(stream, ByteStream.WRITABLE);
                }
                return length;
            });
            await(stream, ByteStream.WRITABLE);
            stream.shutdownOutput();
            await(stream, ByteStream.READABLE);
            MemorySegment count = MemorySegment.ofArray(new int[1]);
            return stream.read(count, 0, Integer.BYTES) == Integer.BYTES
                    && count.get(ValueLayout.JAVA_INT, 0) == rest.size();
        } catch (FabricException notTaken) {
            return false;
        }
    }

    private void serve() {
        ConnectionRequest request = listener.poll();
        if (request == null) {
            return;
        }
        Greeting named = Greeting.parse(request.privateData());
        Link link = named == null ? null : links.find(named.token());
        Backlog rest = new Backlog();
        boolean kept = false;
        try (CompletionQueue queue = fabric.createQueue(1)) {
            if (link != null) {
                ByteStream stream = request.accept(queue).stream();
                receive(stream, rest);
                MemorySegment count = MemorySegment.ofArray(new int[] {rest.size()});
                kept = link.receiveRest(rest);
                stream.write(count, 0, Integer.BYTES);
            }
        } catch (FabricException e) {
            // Without a confirmation the leaver goes back to waiting for the reader.
        } finally {
            request.reject(new byte[0]);
            if (!kept) {
                synchronized (rest) {
                    rest.clear();
                }
            }
        }
    }

    private static void receive(ByteStream stream, Backlog rest) throws FabricException {
        MemorySegment buffer = MemorySegment.ofArray(new byte[BUFFER_BYTES]);
        int count;
        while ((count = stream.read(buffer, 0, BUFFER_BYTES)) != ByteStream.END) {
            if (rest.size() > Integer.MAX_VALUE / 2 || rest.append(buffer, 0, count) < count) {
                throw new FabricException(Reason.NO_RESOURCES, "there is no memory for the peer's last bytes");
            }
            await(stream, ByteStream.READABLE);
        }
    }

    private static void await(ByteStream stream, int wanted) throws FabricException {
        if ((stream.await(wanted, TIMEOUT.toNanos()) & wanted) == 0) {
            throw new FabricException(Reason.TIMED_OUT, "the hand-over stalled");
        }
    }
}
