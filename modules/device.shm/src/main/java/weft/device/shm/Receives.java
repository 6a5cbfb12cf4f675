package weft.device.shm;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;
import weft.device.BadBufferException;
import weft.device.Host;
import weft.device.PathOptions;
import weft.device.QueuePairConfig;
import weft.device.Status;

/** Where one queue pair's receives come from: its own queue, or a shared one. Not thread-safe. */
final class Receives extends ReceiveQueue {
    /** What one of the sender's retries is worth. */
    private static final long RETRY_NANOS = 10_000_000;

    private @Nullable SharedReceives shared;
    private final Domain domain;
    private final Host host;
    private Host.@Nullable Timer patience;
    private long deadline;

    Receives(QueuePairConfig config, Domain domain, Host host) {
        super(config.shared() == null ? config.receiveDepth() : 1);
        this.domain = domain;
        this.host = host;
        shared = (SharedReceives) config.shared();
    }

    boolean post(long id, MemorySegment buffer, long offset, int length, int localKey) {
        requireOwn();
        if (!add(id, buffer, offset, length, localKey)) {
            return false;
        }
        if (!domain.permits(buffer, offset, length, localKey)) {
            distrust();
        }
        return true;
    }

    boolean postEmpty(int count) {
        requireOwn();
        return addEmpty(count);
    }

    /** Stops drawing from the shared queue, unless a message is still filling one of its receives. */
    boolean leaveShared() {
        if (isEmpty()) {
            shared = null;
        }
        return shared == null;
    }

    private void requireOwn() {
        if (shared != null) {
            throw new IllegalStateException("this queue pair takes its receives from a shared queue");
        }
    }

    /** Shared receives are never shown, since another pair may take them first. */
    void showOn(Channel channel) {
        if (shared == null) {
            channel.showReceives(posted(), shortest());
        }
    }

    boolean hasAny() {
        return !isEmpty() || (shared != null && !shared.isEmpty());
    }

    /** Makes a receive ready for {@link #fill} and {@link #take}, if there is one. */
    boolean findOne() {
        return !isEmpty() || (shared != null && shared.lendTo(this));
    }

    /** Copies a payload to {@code at} in a receive that must hold {@code length}, or says why not. */
    @Nullable
    Status fill(long payload, int piece, int at, int length) {
        Buffer receive = first();
        if (length > receive.length) {
            return Status.LOCAL_LENGTH;
        }
        if (!domain.permits(receive.segment(), receive.offset, receive.length, receive.localKey)) {
            return Status.LOCAL_PROTECTION;
        }
        try {
            if (piece > 0) {
                Transfers.toBuffer(Mapped.ALL, payload, receive.segment(), receive.offset + at, piece);
            }
            return null;
        } catch (BadBufferException _) {
            return Status.LOCAL_PROTECTION;
        }
    }

    /** Has a source polled when a receive comes or the sender's retries run out. Returns false once they have. */
    boolean await(Source source, int retries) {
        if (shared != null) {
            shared.await(source);
        }
        if (retries != PathOptions.FOR_EVER && retries > 0 && patience == null) {
            deadline = host.nanoTime() + retries * RETRY_NANOS;
            patience = host.schedule(retries * RETRY_NANOS, source::ring);
        }
        return retries > 0 && !isOverdue();
    }

    boolean isOverdue() {
        return patience != null && host.nanoTime() - deadline >= 0;
    }

    void stopWaiting() {
        if (patience != null) {
            patience.cancel();
            patience = null;
        }
    }
}
