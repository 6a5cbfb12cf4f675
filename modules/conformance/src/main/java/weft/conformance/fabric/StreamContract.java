package weft.conformance.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static weft.fabric.ByteStream.ERROR;
import static weft.fabric.ByteStream.HANG_UP;
import static weft.fabric.ByteStream.READABLE;
import static weft.fabric.ByteStream.WRITABLE;
import static weft.fabric.EndpointKind.STREAM;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicInteger;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import org.jspecify.annotations.Nullable;
import weft.conformance.internal.Bytes;
import weft.conformance.internal.Examples;
import weft.conformance.internal.Selection;
import weft.conformance.rig.FabricRig;
import weft.conformance.rig.OnEachFabric;
import weft.conformance.rig.Op;
import weft.conformance.rig.Peer;
import weft.fabric.Buffers;
import weft.fabric.ByteStream;
import weft.fabric.CompletionKind;
import weft.fabric.EndpointState;
import weft.fabric.Reason;

/** Streams, through posts and through the socket-like calls. */
public abstract class StreamContract {
    private enum Way {
        POSTED,
        PLAIN,
        VECTORED
    }

    private record Piece(Way way, int length) {}

    private record Splits(List<Piece> writes, List<Piece> reads) {}

    private static Arbitrary<Splits> splits() {
        Arbitrary<Piece> pieces = Combinators.combine(Arbitraries.of(Way.class), Examples.sizes(1, 1 << 18))
                .as(Piece::new);
        return Combinators.combine(
                        pieces.list().ofMaxSize(16), pieces.list().ofMinSize(1).ofMaxSize(8))
                .as(Splits::new);
    }

    @OnEachFabric(STREAM)
    void bytesArriveInOrderHoweverTheyAreSplit(FabricRig rig) {
        Examples.forAll(12, StreamContract::splits, splits -> {
            FabricRig.Link link = rig.connect();
            Writer writer = new Writer(link.near(), new ArrayDeque<>(splits.writes()));
            Reader reader = new Reader(link.far(), splits.reads());
            rig.await("the end of the stream", () -> {
                boolean moved;
                do {
                    moved = writer.step();
                    moved |= reader.step();
                } while (moved);
                return reader.ended;
            });
            assertThat(link.far().received)
                    .isEqualTo(splits.writes().stream().mapToLong(Piece::length).sum());
            link.reversed().closeAndWait();
        });
    }

    private static Buffers thirds(MemorySegment whole) {
        int length = (int) whole.byteSize();
        return Buffers.withCapacity(3)
                .add(whole, 0, length / 3)
                .add(whole, 0, 0)
                .add(whole, length / 3, length - length / 3);
    }

    private static final class Writer {
        private final Peer peer;
        private final Queue<Piece> pieces;
        private MemorySegment rest = MemorySegment.NULL;
        private Way way = Way.PLAIN;

        Writer(Peer peer, Queue<Piece> pieces) {
            this.peer = peer;
            this.pieces = pieces;
        }

        boolean step() throws IOException {
            if (rest.byteSize() == 0) {
                Piece piece = pieces.poll();
                if (piece == null) {
                    peer.stream().shutdownOutput();
                    return false;
                }
                way = piece.way();
                rest = peer.next(piece.length());
            }
            long count = switch (way) {
                case POSTED -> {
                    peer.send(rest);
                    yield rest.byteSize();
                }
                case PLAIN -> peer.stream().write(rest, 0, (int) rest.byteSize());
                case VECTORED -> peer.stream().write(thirds(rest));
            };
            rest = rest.asSlice(count);
            return count > 0;
        }
    }

    private static final class Reader {
        private static final int SCRAPS = 200;

        private final Peer peer;
        private final List<Piece> pieces;
        private final MemorySegment buffer = Bytes.zeros(1 << 19);
        private @Nullable Op posted;
        private int turn;
        boolean ended;

        Reader(Peer peer, List<Piece> pieces) {
            this.peer = peer;
            this.pieces = pieces;
        }

        boolean step() throws IOException {
            Piece piece = pieces.get(turn % pieces.size());
            MemorySegment target = turn < SCRAPS ? buffer.asSlice(0, piece.length()) : buffer;
            long count = ended
                    ? 0
                    : switch (piece.way()) {
                        case POSTED -> receive(target);
                        case PLAIN -> peer.stream().read(target, 0, (int) target.byteSize());
                        case VECTORED -> peer.stream().read(thirds(target));
                    };
            ended |= count == ByteStream.END;
            if (count > 0) {
                peer.check(target.asSlice(0, count));
                turn++;
            }
            return count > 0;
        }

        private int receive(MemorySegment target) throws IOException {
            Op receive = posted != null ? posted : peer.receive(target);
            peer.node.poll();
            posted = receive.done() ? null : receive;
            if (!receive.done()) {
                return 0;
            }
            if (receive.await().kind() == CompletionKind.END) {
                return ByteStream.END;
            }
            assertThat(receive.received()).isPositive();
            return receive.await().length();
        }
    }

    @OnEachFabric(STREAM)
    void peekingLeavesTheBytes(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect();
        ByteStream stream = link.far().stream();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment target = arena.allocate(100);
            assertThat(stream.peek(target, 0, 100)).isZero();
            link.near().write(30);
            link.near().write(40);
            rig.await("70 bytes", () -> stream.available() == 70);
            assertThat(stream.read(target, 0, 0)).isZero();
            assertThat(stream.peek(target, 0, 100)).isEqualTo(70);
            Bytes.check(target.asSlice(0, 70), 0);
            link.far().read(50);
            assertThat(stream.peek(target, 1, 5)).isEqualTo(5);
            Bytes.check(target.asSlice(1, 5), 50);
            assertThat(stream.available()).isEqualTo(20);
        }
    }

    @OnEachFabric(STREAM)
    void readinessFollowsDataAndRoom(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect();
        Peer near = link.near();
        assertThat(near.awaitReadiness(WRITABLE)).isEqualTo(WRITABLE);
        assertThat(link.far().stream().await(READABLE, 1_000_000) & READABLE).isZero();
        MemorySegment chunk = Bytes.zeros(65_536);
        while ((near.stream().await(WRITABLE, rig.testbed.moment().toNanos()) & WRITABLE) != 0) {
            int count = near.stream().write(Bytes.fill(chunk, near.sent), 0, 65_536);
            assertThat(count).as("bytes taken while writable").isPositive();
            near.sent += count;
            assertThat(near.sent)
                    .as("bytes taken for a peer that reads nothing")
                    .isLessThan(1L << 28);
        }
        link.far().awaitReadiness(READABLE);
        link.far().read((int) near.sent);
        assertThat(link.far().stream().readiness() & READABLE).isZero();
        near.awaitReadiness(WRITABLE);
    }

    @OnEachFabric(STREAM)
    void aNotificationComesOnceWithoutPollingUnlessCancelled(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect();
        ByteStream stream = link.far().stream();
        AtomicInteger calls = new AtomicInteger();
        Runnable action = calls::incrementAndGet;
        Runnable cancelled = () -> calls.addAndGet(100);
        assertThat(stream.notifyWhen(READABLE, action)).isTrue();
        assertThat(stream.notifyWhen(READABLE, action)).isTrue();
        assertThat(stream.notifyWhen(READABLE, cancelled)).isTrue();
        stream.notifyWhen(0, cancelled);
        link.near().write(1);
        assertThat(rig.testbed.sleepUntil(() -> calls.get() > 0)).as("notified").isTrue();
        assertThat(stream.notifyWhen(READABLE, action)).isFalse();
        link.near().write(1);
        link.far().read(2);
        assertThat(calls).hasValue(1);
    }

    @OnEachFabric(STREAM)
    void aNotificationMayWakeItsOwnQueue(FabricRig rig) throws IOException {
        Peer near = rig.connect().near();
        AtomicInteger calls = new AtomicInteger();
        for (int i = 1; i <= 3; i++) {
            int weight = i;
            near.stream().notifyWhen(READABLE, () -> {
                calls.addAndGet(weight);
                near.node.queue.wakeUp();
            });
        }
        near.endpoint.abort();
        assertThat(calls).hasValue(1 + 2 + 3);
    }

    @OnEachFabric(STREAM)
    void shuttingOutputDeliversEverythingThenTheEndAndReadingGoesOn(FabricRig rig) throws IOException {
        for (boolean clientShuts : new boolean[] {true, false}) {
            FabricRig.Link link = clientShuts ? rig.connect() : rig.connect().reversed();
            Peer asker = link.near();
            Peer answerer = link.far();
            asker.send(300_000);
            asker.stream().shutdownOutput();
            FabricRig.expectFailure(() -> asker.stream().write(Bytes.zeros(1), 0, 1), Reason.CLOSED);
            Op late = asker.send(Bytes.zeros(1));
            answerer.read(300_000);
            answerer.readEnd();
            answerer.receive().expect(CompletionKind.END);
            late.expectFailure(Reason.CLOSED);
            assertThat(answerer.endpoint.state()).isEqualTo(EndpointState.CONNECTED);
            assertThat(asker.stream().read(Bytes.zeros(1), 0, 1)).isZero();
            answerer.tell(asker, Selection.scaled(3 << 20));
            answerer.endpoint.close();
            asker.readEnd();
            assertThat(asker.awaitReadiness(HANG_UP) & ERROR).isZero();
            answerer.awaitState(EndpointState.CLOSED);
        }
    }

    @OnEachFabric(STREAM)
    void bothShuttingOutputAtOnceLoseNothing(FabricRig rig) throws IOException {
        for (int length : new int[] {0, 1, 200_000}) {
            FabricRig.Link link = rig.connect();
            List<Peer> both = List.of(link.near(), link.far());
            for (Peer peer : both) {
                peer.send(length);
                peer.stream().shutdownOutput();
            }
            for (Peer peer : both) {
                peer.drain(65_536).expect(CompletionKind.END);
                assertThat(peer.received).isEqualTo(length);
            }
            for (Peer peer : both) {
                peer.awaitState(EndpointState.DISCONNECTED);
                peer.endpoint.closeAndWait();
            }
        }
    }

    @OnEachFabric(STREAM)
    void shuttingInputIsLocal(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect();
        link.far().write(5);
        rig.await("5 bytes", () -> link.near().stream().available() == 5);
        link.near().stream().shutdownInput();
        link.near().read(5);
        link.near().readEnd();
        link.near().tell(link.far(), 100_000);
        assertThat(link.far().stream().read(Bytes.zeros(1), 0, 1)).isZero();
        link.near().stream().shutdownOutput();
        link.far().readEnd();
    }

    @OnEachFabric(STREAM)
    void afterAFailureReadsGiveWhatArrivedAndThenThrow(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect();
        ByteStream stream = link.far().stream();
        link.near().write(100);
        rig.await("100 bytes", () -> stream.available() == 100);
        link.near().endpoint.abort();
        assertThat(link.far().awaitReadiness(ERROR)).isEqualTo(READABLE | WRITABLE | HANG_UP | ERROR);
        link.far().read(100);
        FabricRig.expectFailure(() -> stream.read(Bytes.zeros(1), 0, 1), Reason.CONNECTION_LOST);
        FabricRig.expectFailure(() -> stream.write(Bytes.zeros(1), 0, 1), Reason.CONNECTION_LOST);
        FabricRig.expectFailure(() -> link.near().stream().read(Bytes.zeros(1), 0, 1), Reason.CLOSED);
    }
}
