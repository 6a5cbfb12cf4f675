package weft.bench.peer;

import io.aeron.Aeron;
import io.aeron.ExclusivePublication;
import io.aeron.Image;
import io.aeron.Publication;
import io.aeron.Subscription;
import io.aeron.driver.MediaDriver;
import io.aeron.driver.ThreadingMode;
import io.aeron.logbuffer.BufferClaim;
import io.aeron.logbuffer.FragmentHandler;
import io.aeron.logbuffer.Header;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.time.Duration;
import org.agrona.CloseHelper;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.AgentInvoker;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Aeron IPC: an exclusive publication for each connection, written with {@code tryClaim}, and one busy-spinning
 * subscription. Fragments are copied straight into the receiver's buffer, with no assembler between.
 *
 * <p>The media driver runs in the initiator. With no core to spare for it, neither way to run it always wins. As one
 * shared thread it needs the default, long terms to cover the time that it is not scheduled. Invoked whenever the
 * initiator has to wait, it can do with terms that fit in the cache.
 */
final class AeronTraffic extends PeerTraffic implements FragmentHandler {
    private static final int FORTH = 1;
    private static final int BACK = 2;
    private static final int FRAGMENT_LIMIT = 256;
    private static final int LEAST_TERM = 64 << 10;
    private static final int SMALL_TERM = 2 << 20;
    private static final int DEFAULT_TERM = 64 << 20;
    private static final int LARGEST_MTU = 65_504;
    private static final int SPINS_PER_INVOCATION = 1024;

    private final int size;
    private final String channel;
    private final boolean initiates;
    private final @Nullable MediaDriver driver;
    private final @Nullable AgentInvoker invoker;
    private final Aeron aeron;
    private final Subscription subscription;
    private final ExclusivePublication[] lanes;
    private final UnsafeBuffer payload;
    private final UnsafeBuffer inbox;
    private final BufferClaim claim = new BufferClaim();
    private @Nullable Image onlyImage;
    private int lane;
    private int filled;
    private long unclaimed;

    AeronTraffic(Side side, ThreadingMode mode) {
        size = side.size();
        initiates = side.initiates();
        boolean invoked = mode == ThreadingMode.INVOKER;
        int term =
                Math.max(Integer.highestOneBit((invoked ? SMALL_TERM : DEFAULT_TERM) / side.connections()), LEAST_TERM);
        channel = "aeron:ipc?term-length=" + term + "|mtu=" + Math.min(LARGEST_MTU, term / 8);
        String directory = side.directory().resolve("aeron").toString();
        driver = initiates ? launch(directory, mode) : null;
        invoker = driver != null && invoked ? driver.sharedAgentInvoker() : null;
        aeron = Aeron.connect(new Aeron.Context()
                .aeronDirectoryName(directory)
                .preTouchMappedMemory(true)
                .useConductorAgentInvoker(true)
                .driverAgentInvoker(invoker));
        subscription = aeron.addSubscription("aeron:ipc", initiates ? BACK : FORTH);
        lanes = new ExclusivePublication[side.connections()];
        payload = new UnsafeBuffer(side.buffer(Arena.global()).address(), size);
        inbox = new UnsafeBuffer(side.buffer(Arena.global()).address(), size);
    }

    private static MediaDriver launch(String directory, ThreadingMode mode) {
        // The clients send no heartbeats while they are measured.
        long never = Duration.ofDays(1).toNanos();
        return MediaDriver.launch(new MediaDriver.Context()
                .aeronDirectoryName(directory)
                .threadingMode(mode)
                .termBufferSparseFile(false)
                .clientLivenessTimeoutNs(never)
                .publicationUnblockTimeoutNs(2 * never)
                .dirDeleteOnShutdown(true));
    }

    @Override
    void connect() {
        for (int i = 0; i < lanes.length; i++) {
            lanes[i] = aeron.addExclusivePublication(channel, initiates ? FORTH : BACK);
        }
        while (subscription.imageCount() < lanes.length) {
            invokeDriver();
            aeron.conductorAgentInvoker().invoke();
        }
        onlyImage = lanes.length == 1 ? subscription.imageAtIndex(0) : null;
    }

    @Override
    public void send() throws IOException {
        ExclusivePublication publication = lanes[lane];
        for (int done = 0; done < size; ) {
            int length = Math.min(size - done, publication.maxPayloadLength());
            long position = publication.tryClaim(length, claim);
            if (position > 0) {
                claim.putBytes(payload, done, length).commit();
                done += length;
            } else if (position == Publication.CLOSED || position == Publication.MAX_POSITION_EXCEEDED) {
                throw new IOException("Aeron refused a message: " + Publication.errorString(position));
            } else {
                invokeDriver();
            }
        }
        lane = next(lane, lanes.length);
    }

    @Override
    public boolean receive() {
        Image image = onlyImage;
        for (int spins = 1; unclaimed == 0; spins++) {
            int fragments = image != null ? image.poll(this, FRAGMENT_LIMIT) : subscription.poll(this, FRAGMENT_LIMIT);
            if (fragments == 0 && spins % SPINS_PER_INVOCATION == 0) {
                invokeDriver();
            }
        }
        unclaimed--;
        return true;
    }

    @Override
    public void onFragment(DirectBuffer buffer, int offset, int length, Header header) {
        inbox.putBytes(filled, buffer, offset, length);
        filled += length;
        if (filled == size) {
            filled = 0;
            unclaimed++;
        }
    }

    private void invokeDriver() {
        if (invoker != null) {
            invoker.invoke();
        }
    }

    @Override
    public void close() {
        CloseHelper.closeAll(aeron, driver);
    }
}
