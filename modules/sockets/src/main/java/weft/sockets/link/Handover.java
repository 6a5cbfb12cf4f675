package weft.sockets.link;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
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
 *
 * <pre>
 * leaver: the position of the first byte in its output (8), the count (4), the bytes     peer: one byte     (big-endian)
 * </pre>
 */
final class Handover {
    /** An address that programs do not listen on. */
    private static final Address PLACE = new Address("rsocket", "shm", "127.87.69.70", 0);

    private static final Duration TIMEOUT = Duration.ofSeconds(5);
    private static final EndpointOptions OPTIONS =
            EndpointOptions.of(EndpointKind.STREAM).withTimeout(TIMEOUT);
    private static final int HEADER_BYTES = Long.BYTES + Integer.BYTES;
    private static final int BUFFER_BYTES = 64 << 10;

    private final Fabric fabric;
    private final SocketLinks links;
    private final Listener listener;

    /** Starts to listen for peers that are leaving. */
    Handover(Fabric fabric, SocketLinks links) throws FabricException {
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
    boolean give(SocketGreeting peer, long position, Backlog rest) {
        try (CompletionQueue queue = fabric.createQueue(1)) {
            EndpointOptions options = OPTIONS.withPrivateData(peer.toBytes());
            ByteStream stream =
                    fabric.connections().connect(PLACE.withPort(peer.handoverPort()), queue, options).stream();
            Backlog.Sink all = (source, offset, length) -> {
                for (int done = 0; done < length; done += stream.write(source, offset + done, length - done)) {
                    await(stream, ByteStream.WRITABLE);
                }
                return length;
            };
            ByteBuffer header =
                    ByteBuffer.allocate(HEADER_BYTES).putLong(position).putInt(rest.size());
            all.write(MemorySegment.ofArray(header.array()), 0, HEADER_BYTES);
            rest.copyTo(all);
            readFully(stream, new byte[1], 1);
            return true;
        } catch (FabricException notTaken) {
            return false;
        }
    }

    private void serve() {
        ConnectionRequest request = listener.poll();
        if (request == null) {
            return;
        }
        SocketGreeting named = SocketGreeting.parse(request.privateData());
        SocketLink link = named == null ? null : links.find(named.token());
        Backlog rest = new Backlog();
        boolean kept = false;
        try (CompletionQueue queue = fabric.createQueue(1)) {
            if (link != null) {
                ByteStream stream = request.accept(queue).stream();
                long position = receive(stream, rest);
                kept = link.receiveRest(position, rest);
                stream.write(MemorySegment.ofArray(new byte[1]), 0, 1);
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

    /** Returns the position of the first byte, once all have come. */
    private static long receive(ByteStream stream, Backlog rest) throws FabricException {
        byte[] buffer = new byte[BUFFER_BYTES];
        readFully(stream, buffer, HEADER_BYTES);
        long position = ByteBuffer.wrap(buffer).getLong(0);
        int size = ByteBuffer.wrap(buffer).getInt(Long.BYTES);
        if (position < 0 || size < 0 || position > Long.MAX_VALUE - size) {
            throw new FabricException(Reason.PROTOCOL, "no output has " + size + " bytes at position " + position);
        }
        while (rest.size() < size) {
            int count = Math.min(BUFFER_BYTES, size - rest.size());
            readFully(stream, buffer, count);
            if (rest.append(MemorySegment.ofArray(buffer), 0, count) < count) {
                throw new FabricException(Reason.NO_RESOURCES, "there is no memory for the peer's last bytes");
            }
        }
        return position;
    }

    private static void readFully(ByteStream stream, byte[] target, int length) throws FabricException {
        for (int done = 0, count; done < length; done += count) {
            count = stream.readWithin(MemorySegment.ofArray(target), done, length - done, TIMEOUT.toNanos());
            if (count <= 0) {
                throw new FabricException(Reason.TIMED_OUT, "the hand-over stalled or was given up");
            }
        }
    }

    private static void await(ByteStream stream, int wanted) throws FabricException {
        if ((stream.await(wanted, TIMEOUT.toNanos()) & wanted) == 0) {
            throw new FabricException(Reason.TIMED_OUT, "the hand-over stalled");
        }
    }
}
