package weft.device.tcp.stream;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import weft.device.Access;
import weft.device.Host;
import weft.device.MemoryRegion;
import weft.device.Post;
import weft.device.internal.WorkRequestPair.Kind;
import weft.device.tcp.Frames;
import weft.device.tcp.memory.TcpRegionTable;
import weft.device.tcp.queue.TcpReceiveQueue;
import weft.device.tcp.queue.TcpSendQueue;
import weft.device.tcp.queue.TcpWorkRequest;
import weft.device.tcp.wire.FrameInput;
import weft.device.tcp.wire.FrameOutput;
import weft.device.tcp.wire.Iwarp;
import weft.device.tcp.wire.MpaFrame;
import weft.device.tcp.wire.SocketBuffers;
import weft.device.tcp.wire.TcpPairError;
import weft.device.tcp.wire.Termination;

/**
 * Feeds a connection's engine conversations in which one frame has been damaged. Each must either go on or end in a
 * {@link TcpPairError}, and touch no memory but what was granted. {@code -Dfuzz.seed} and {@code -Dfuzz.frames} vary it.
 */
class MutatedFramesTest {
    private static final int SLOT = 256;
    private static final int BULK = 40_000;

    private final SplittableRandom random = new SplittableRandom(Long.getLong("fuzz.seed", 1));
    private final SocketBuffers buffers = new SocketBuffers();
    private final ScriptedChannel channel = new ScriptedChannel(random);
    private final Host host = Host.system();
    private final TcpRegionTable regions = new TcpRegionTable(host, Arena::close);

    /** Granted and forbidden slots alternate, so that an overrun in either direction shows. */
    private final MemorySegment memory = Arena.ofAuto().allocate(8 * SLOT + BULK + SLOT, 8);

    private final MemoryRegion open = regions.register(slot(1), Set.of(Access.values()));
    private final MemoryRegion readOnly = regions.register(slot(2), Set.of(Access.REMOTE_READ));
    private final MemoryRegion bulk = regions.register(memory.asSlice(8 * SLOT, BULK), Set.of(Access.values()));

    @AfterEach
    void close() {
        host.close();
    }

    private MemorySegment slot(int index) {
        return memory.asSlice((long) index * SLOT, SLOT);
    }

    @Test
    void aMillionMutatedFramesEndOnlyTheirOwnConnection() {
        byte[][][] conversations = {
            {Frames.note(1, 3), Frames.write(open.remoteKey(), open.address() + SLOT - 9, 9), Frames.immediate(1, 5, 9)
            },
            {Frames.note(2, 6), Frames.send(1, 0, 10, false), Frames.send(1, 10, 6, true), Frames.fence(1)},
            {
                Frames.readRequest(1, SLOT, readOnly.remoteKey(), readOnly.address()),
                Frames.fetchAdd(2, open.remoteKey(), open.address(), 1, 0)
            },
            {Frames.note(3, 1), Frames.atomicResponse(1, 1, 9), Frames.readResponse(16)},
            {Frames.send(1, 0, 3, true), Frames.send(2, 0, 4, true), Frames.fence(1), Frames.atomicResponse(1, 1, 9)},
        };
        byte[][] heavy = {
            Frames.write(bulk.remoteKey(), bulk.address(), BULK),
            Frames.readRequest(1, BULK, bulk.remoteKey(), bulk.address())
        };
        for (byte[][] conversation : conversations) {
            assertThat(play(conversation)).as("undamaged").isNull();
        }
        assertThat(play(heavy)).as("undamaged").isNull();

        Set<Termination> seen = EnumSet.noneOf(Termination.class);
        int frames = Integer.getInteger("fuzz.frames", 1_000_000);
        int survived = 0;
        for (int i = 0; i < frames; i++) {
            byte[][] conversation = (i % 256 == 0 ? heavy : conversations[i % conversations.length]).clone();
            int victim = random.nextInt(conversation.length);
            conversation[victim] = mutate(conversation[victim]);
            TcpPairError outcome = play(conversation);
            if (outcome == null) {
                survived++;
            } else if (outcome.termination != null) {
                seen.add(outcome.termination);
            }
        }
        assertThat(survived).isBetween(frames / 20, frames / 2);
        assertThat(EnumSet.complementOf(EnumSet.copyOf(seen)))
                .as("checks that no frame reached")
                .isSubsetOf(Termination.LOCAL_FAULT, Termination.NO_RECEIVE, Termination.BAD_CRC, Termination.RIGHTS);
        for (MemorySegment forbidden : List.of(
                slot(0),
                slot(2),
                slot(3).asSlice(16),
                slot(4),
                slot(5).asSlice(24),
                slot(6),
                slot(7),
                memory.asSlice(8 * SLOT + BULK))) {
            assertThat(forbidden.toArray(ValueLayout.JAVA_BYTE)).containsOnly(0);
        }
    }

    private byte[] mutate(byte[] original) {
        byte[] frame = original.clone();
        int at = random.nextInt(Math.min(frame.length, 80));
        switch (random.nextInt(6)) {
            case 0 -> frame[at] ^= (byte) (1 << random.nextInt(8));
            case 1 -> frame[at] += (byte) random.nextInt(1, 256);
            case 2 ->
                ByteBuffer.wrap(frame)
                        .putInt(at & ~3, random.nextBoolean() ? -1 : Integer.MIN_VALUE - random.nextInt(2));
            case 3 -> frame[3] = (byte) (0x40 | ((frame[3] + random.nextInt(1, 16)) & 0xf));
            case 4 -> frame = Arrays.copyOf(frame, at);
            default -> {
                frame = Arrays.copyOf(frame, 2 * original.length);
                System.arraycopy(original, 0, frame, original.length, original.length);
            }
        }
        return frame;
    }

    /** Runs a conversation against a side with a write, an atomic and a read outstanding, and receives that come late. */
    private TcpPairError play(byte[][] conversation) {
        TcpSendQueue sends = new TcpSendQueue(4);
        post(sends, Kind.WRITE, 0, 8);
        post(sends, Kind.FETCH_ADD, 0, 8);
        post(sends, Kind.READ, 8, 16);
        TcpReceiveQueue receives = new TcpReceiveQueue(regions, 4);
        receives.receive(1, memory, 3 * SLOT, 16, MemoryRegion.NO_KEY);
        ReceiveMatcher arrivals = new ReceiveMatcher(receives);
        IwarpStream stream = open(sends, arrivals);
        TcpPairError outcome = null;
        try {
            stream.transmit();
            for (byte[] frame : conversation) {
                channel.supply(frame);
                while (!channel.drained()) {
                    stream.receive();
                    arrivals.discard();
                }
                stream.transmit();
            }
            stream.receive();
            receives.receive(2, memory, 3 * SLOT, 16, MemoryRegion.NO_KEY);
            stream.receive();
        } catch (TcpPairError e) {
            outcome = e;
        }
        stream.close(outcome == null ? null : outcome.termination);
        if (sends.done() > sends.issued()) {
            throw new AssertionError("an operation succeeded that was never sent");
        }
        return outcome;
    }

    private IwarpStream open(TcpSendQueue sends, ReceiveMatcher arrivals) {
        return new IwarpStream(
                new FrameInput(channel, buffers, false),
                new FrameOutput(channel, buffers, false),
                regions,
                sends,
                arrivals,
                4);
    }

    private void post(TcpSendQueue sends, Kind kind, int offset, int length) {
        TcpWorkRequest operation = sends.prepare(0, Post.SIGNALLED);
        operation.kind = kind;
        operation.buffer = memory;
        operation.offset = 5L * SLOT + offset;
        operation.length = length;
        sends.commit();
    }

    @Test
    void messagesWithoutReceivesStopBeingReadAtTheBacklogsLimit() throws TcpPairError {
        IwarpStream stream = open(new TcpSendQueue(1), new ReceiveMatcher(new TcpReceiveQueue(regions, 1)));
        for (int i = 1; i < 100_000 && stream.reader().listening(); i++) {
            channel.supply(Frames.send(i, 0, 100, true));
            while (!channel.drained() && stream.reader().listening()) {
                stream.receive();
            }
        }
        assertThat(stream.heard()).isBetween(FrameReader.MAX_BACKLOG / 2L, (long) FrameReader.MAX_BACKLOG);
    }

    @Test
    void mutatedGreetingsAreRefusedOrWithinLimits() {
        byte[] original = Frames.greeting("Req", "1002 0008 8010 8010 01020304");
        int refused = 0;
        for (int i = 0; i < 20_000; i++) {
            ByteBuffer bytes = ByteBuffer.wrap(Arrays.copyOf(mutate(original), MpaFrame.HEADER + MpaFrame.MAX_BODY));
            try {
                MpaFrame request =
                        MpaFrame.decode(bytes.position(MpaFrame.size(bytes.position(MpaFrame.HEADER), true)), true);
                assertThat(request.readWindow()).isBetween(0, Iwarp.READ_WINDOW);
            } catch (ProtocolException _) {
                refused++;
            }
        }
        assertThat(refused).isBetween(5_000, 19_000);
    }
}
