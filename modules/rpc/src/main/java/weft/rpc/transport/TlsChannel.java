package weft.rpc.transport;

import java.lang.foreign.MemorySegment;
import java.security.cert.X509Certificate;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import weft.device.BufferAccess;
import weft.fabric.Address;
import weft.fabric.CompletionQueue;
import weft.fabric.Endpoint;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.fabric.RemoteAccess;
import weft.fabric.TlsStream;

/**
 * Frames in a TLS stream, each after its length. {@link TlsStream} blocks, so a virtual thread reads and another
 * writes; that also keeps handshakes and ciphers off the event loop.
 */
final class TlsChannel implements Channel {
    private static final int SMALL_BUFFER = 2 << 10;
    private static final int FULL_BUFFER = 128 << 10;

    private final CallLoop loop;
    private final CompletionQueue queue;
    private final Endpoint endpoint;
    private final Handshake handshake;
    private final Semaphore delivered = new Semaphore(0);
    private volatile @Nullable TlsStream stream;

    private final ReentrantLock lock = new ReentrantLock();
    private final Condition changed = lock.newCondition();
    // The lock guards these.
    private MemorySegment filling = buffer(SMALL_BUFFER);
    private int filled;
    private boolean refused;
    private boolean closing;

    private TlsChannel(CallLoop loop, CompletionQueue queue, Endpoint endpoint, Handshake handshake) {
        this.loop = loop;
        this.queue = queue;
        this.endpoint = endpoint;
        this.handshake = handshake;
    }

    static TlsChannel open(CallLoop loop, Fabric fabric, Opener opener, Handshake handshake) throws FabricException {
        CompletionQueue queue = fabric.createQueue(1);
        try {
            return new TlsChannel(loop, queue, opener.open(queue), handshake);
        } catch (FabricException | RuntimeException e) {
            queue.close();
            throw e;
        }
    }

    @Override
    public void start(Receiver receiver) {
        Thread.ofVirtual().name("weft-rpc-reader").start(() -> {
            FabricException failure = null;
            try {
                TlsStream tls = handshake.run(endpoint);
                stream = tls;
                Thread.ofVirtual().name("weft-rpc-writer").start(() -> write(tls, receiver));
                read(tls, receiver);
            } catch (FabricException e) {
                failure = e;
            } finally {
                reportEnd(receiver, failure);
            }
        });
    }

    private void read(TlsStream tls, Receiver receiver) throws FabricException {
        MemorySegment input = buffer(SMALL_BUFFER);
        int held = 0;
        for (int count; (count = tls.read(input, held, (int) input.byteSize() - held, Long.MAX_VALUE)) >= 0; ) {
            held += count;
            int whole = wholeFrames(input, held);
            if (whole > 0) {
                deliver(receiver, input, whole);
            }
            MemorySegment next = held == input.byteSize() && held < FULL_BUFFER ? buffer(FULL_BUFFER) : input;
            held -= whole;
            MemorySegment.copy(input, whole, next, 0, held);
            input = next;
        }
    }

    /** Returns how many of the held bytes are whole frames. */
    private int wholeFrames(MemorySegment input, int held) throws FabricException {
        int at = 0;
        while (held - at >= Integer.BYTES) {
            int length = input.get(Frame.INT, at);
            if (length < Frame.FIXED || length > Frame.LONGEST) {
                throw new FabricException(Reason.PROTOCOL, peer() + " sent something that is no rpc frame");
            }
            if (held - at - Integer.BYTES < length) {
                break;
            }
            at += Integer.BYTES + length;
        }
        return at;
    }

    private void deliver(Receiver receiver, MemorySegment input, int end) {
        loop.post(() -> {
            try {
                for (int at = 0, length; at < end; at += Integer.BYTES + length) {
                    length = input.get(Frame.INT, at);
                    receiver.onFrame(input, at + Integer.BYTES, length);
                }
            } finally {
                delivered.release();
            }
        });
        delivered.acquireUninterruptibly();
    }

    private void write(TlsStream tls, Receiver receiver) {
        MemorySegment spare = buffer(SMALL_BUFFER);
        try {
            while (true) {
                MemorySegment full;
                int length;
                boolean wake;
                lock.lock();
                try {
                    while (filled == 0 && !closing) {
                        changed.awaitUninterruptibly();
                    }
                    full = filling;
                    length = filled;
                    wake = refused;
                    filling = spare;
                    filled = 0;
                    refused = false;
                } finally {
                    lock.unlock();
                }
                if (length == 0) {
                    try {
                        tls.closeAndWait();
                    } finally {
                        reportEnd(receiver, null);
                    }
                    return;
                }
                if (wake) {
                    loop.post(() -> {});
                }
                tls.write(full, 0, length, Long.MAX_VALUE);
                spare = full;
            }
        } catch (FabricException _) {
            // The reader sees the same failure, after the peer's last frames.
        }
    }

    /** A close fails the reader before the writer has delivered everything, so that failure is not the end yet. */
    private void reportEnd(Receiver receiver, @Nullable FabricException failure) {
        if (failure == null || failure.reason() != Reason.CLOSED) {
            loop.post(() -> receiver.onEnd(failure));
        }
    }

    @Override
    public boolean trySend(MemorySegment prefix, int prefixLength, MemorySegment body, long offset, int length) {
        lock.lock();
        try {
            int end = filled + Integer.BYTES + prefixLength + length;
            if (end > FULL_BUFFER) {
                refused = true;
                return false;
            }
            if (end > filling.byteSize()) {
                filling = buffer(FULL_BUFFER).copyFrom(filling);
            }
            filling.set(Frame.INT, filled, prefixLength + length);
            MemorySegment.copy(prefix, 0, filling, filled + Integer.BYTES, prefixLength);
            MemorySegment.copy(body, offset, filling, end - length, length);
            BufferAccess.raiseFault(body);
            filled = end;
            changed.signal();
            return true;
        } finally {
            lock.unlock();
        }
    }

    @Override
    public @Nullable RemoteAccess remote() {
        return null;
    }

    @Override
    public Address peer() {
        return endpoint.remoteAddress();
    }

    @Override
    public Optional<X509Certificate> peerCertificate() {
        return Optional.ofNullable(stream).flatMap(TlsStream::peerCertificate);
    }

    @Override
    public void close() {
        lock.lock();
        try {
            closing = true;
            changed.signal();
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void abort() {
        endpoint.abort();
        queue.close();
        close();
    }

    private static MemorySegment buffer(int size) {
        return MemorySegment.ofArray(new byte[size]);
    }
}
