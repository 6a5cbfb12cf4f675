package weft.conformance.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weft.conformance.internal.DeviceTrait.ANY_MEMORY;
import static weft.conformance.internal.DeviceTrait.REAL;
import static weft.fabric.Capability.REMOTE_READ;
import static weft.fabric.Capability.REMOTE_WRITE;
import static weft.fabric.EndpointKind.MESSAGE;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import org.jspecify.annotations.Nullable;
import weft.conformance.fabric.RemoteAccessContract.Target;
import weft.conformance.internal.Bytes;
import weft.conformance.rig.FabricRig;
import weft.conformance.rig.OnEachFabric;
import weft.conformance.rig.Op;
import weft.conformance.rig.Peer;
import weft.device.Access;
import weft.fabric.CompletionKind;
import weft.fabric.Exposure;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.Listener;
import weft.fabric.Reason;
import weft.fabric.Region;
import weft.fabric.RemoteAccess;
import weft.fabric.RemoteRegion;

/** The program's own memory as a region, shared files, and parts of regions that are exposed for a while. */
public abstract class RegistrationContract {
    private static final int SIZE = 256 * 1024;

    @OnEachFabric
    void registeredMemoryOfEveryKindIsSentAndReceived(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect();
        for (MemorySegment source : List.of(
                own(SIZE).asSlice(3, 100_000).copyFrom(link.near().next(100_000)),
                MemorySegment.ofBuffer(ByteBuffer.allocateDirect(100_000))
                        .copyFrom(link.near().next(100_000)),
                own(100_000).copyFrom(link.near().next(100_000)).asReadOnly())) {
            try (Region from = rig.client().fabric.register(source);
                    Region to = rig.server().fabric.register(own(100_000))) {
                Op send = link.near().send(from.segment());
                link.far().receiveFully(to.segment());
                link.far().check(to.segment());
                send.expect(CompletionKind.SENT);
            }
        }
    }

    @OnEachFabric(MESSAGE)
    void aReadOnlyRegionDoesNotCaptureAReceiveIntoTheSameMemory(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect();
        MemorySegment memory = own(100_000);
        try (Region _ = rig.server().fabric.register(memory.asReadOnly())) {
            link.near().send(100_000);
            link.far().receiveFully(memory);
            link.far().check(memory);
        }
    }

    @OnEachFabric(MESSAGE)
    void closingARegisteredRegionLetsItsOperationsFinish(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect();
        MemorySegment memory = own(100_000);
        Region region = rig.server().fabric.register(memory);
        Op receive = link.far().receive(memory);
        region.close();
        rig.settle();
        link.near().send(100_000);
        receive.expect(CompletionKind.RECEIVED, 100_000);
        link.far().check(memory);
    }

    @OnEachFabric
    void closingTheArenaOfARegionFailsItsTransfer(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect();
        Op receive;
        Region region;
        try (Arena arena = Arena.ofShared()) {
            region = rig.server().fabric.register(arena.allocate(100_000));
            receive = link.far().receive(region.segment());
        }
        link.near().send(100_000);
        receive.expectFailure(Reason.BAD_BUFFER);
        region.close();
    }

    @OnEachFabric
    void aSharedFileIsNotUnmappedUnderASend(FabricRig rig) throws IOException {
        Listener listener = rig.server().listen();
        Peer near = rig.client().connect(listener.address(), rig.options);
        Path file = file();
        Region region = rig.client().fabric.share(file);
        Files.delete(file);
        Op send = near.send(region.segment());
        region.close();
        rig.server().accept(listener).expect(SIZE);
        send.expect(CompletionKind.SENT);
        rig.await("the file to be unmapped", () -> !region.segment().scope().isAlive());
    }

    @OnEachFabric(
            value = MESSAGE,
            needs = {REMOTE_WRITE, REMOTE_READ})
    void aPeerReachesRegisteredMemoryUntilItsRegionIsClosed(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect();
        MemorySegment memory = own(SIZE).asSlice(5, 100_000);
        Region region = rig.server().fabric.register(memory, Access.REMOTE_WRITE, Access.REMOTE_READ);
        Target target = whole(link, region);
        if (target == null) {
            return;
        }
        target.write(Bytes.of(100_000, 9), 0);
        read(target, 0, 100_000, 9);
        Op pending = link.far().receive(memory.asSlice(0, 8)); // A local use must not prolong the peer's access.
        region.close();
        target.write(Bytes.zeros(100_000), 0).expectFailure(Reason.ACCESS_DENIED);
        pending.expect(CompletionKind.FAILED);
        Bytes.check(memory, 9);
    }

    @OnEachFabric(value = MESSAGE, needs = REMOTE_WRITE)
    void aPeerIsDeniedMemoryWhoseArenaHasBeenClosed(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect();
        Target target;
        try (Arena arena = Arena.ofShared()) {
            target = whole(link, rig.server().fabric.register(arena.allocate(1000), Access.REMOTE_WRITE));
        }
        if (target != null) {
            target.write(Bytes.of(1000, 0), 0).expectFailure(Reason.ACCESS_DENIED);
        }
    }

    @OnEachFabric(value = MESSAGE, needs = REMOTE_READ)
    void aSharedFileCanBeReadToItsEndAndNoFurther(FabricRig rig) throws IOException {
        Path file = file();
        try (Region region = rig.server().fabric.share(file)) {
            assertThat(region.segment().isReadOnly()).isTrue();
            Target target = whole(rig.connect(), region);
            if (target == null) {
                return;
            }
            for (int offset = 0; offset < 3; offset++) {
                read(target, offset, SIZE - offset, offset);
                target.far().tell(target.near(), 1);
            }
            Files.write(file, Bytes.array(100, 77), StandardOpenOption.WRITE);
            read(target, 0, 100, 77);
            target.read(Bytes.zeros(2), SIZE - 1).expectFailure(Reason.ACCESS_DENIED);
            Target writer = new Target(rig.connect().near(), target.far(), region, target.remote());
            writer.write(Bytes.zeros(8), 0).expectFailure(Reason.ACCESS_DENIED);
        } finally {
            Files.delete(file);
        }
    }

    @OnEachFabric(value = MESSAGE, needs = REMOTE_READ, on = ANY_MEMORY)
    void truncatingASharedFileFailsOnlyTheReadOfWhatIsGone(FabricRig rig) throws IOException {
        FabricRig.Link other = rig.connect();
        for (int length : new int[] {8, SIZE / 2}) {
            Path file = file();
            try (Region region = rig.server().fabric.share(file);
                    FileChannel channel =
                            FileChannel.open(file, StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE)) {
                Target target = whole(rig.connect(), region);
                if (target != null) {
                    read(target, 0, SIZE, 0);
                    rig.settle(); // A peer on shared memory now has a mapping of its own.
                    channel.truncate(SIZE / 2);
                    read(target, 0, SIZE / 2, 0);
                    target.read(Bytes.zeros(length), SIZE / 2).expectFailure(Reason.ACCESS_DENIED);
                }
            }
        }
        other.tellBothWays(10);
    }

    @OnEachFabric(
            value = MESSAGE,
            needs = {REMOTE_WRITE, REMOTE_READ})
    void aPartHasItsOwnBoundsAndRights(FabricRig rig) throws IOException {
        Region region = rig.server().fabric.allocate(SIZE);
        for (long at : new long[] {-1, 1}) {
            Target target = part(rig.connect(), region, Access.REMOTE_WRITE, Access.REMOTE_READ)
                    .target();
            target.write(Bytes.of(1000, 3), 0);
            read(target, 0, 1000, 3);
            target.write(Bytes.of(1000, 0), at).expectFailure(Reason.ACCESS_DENIED);
        }
        part(rig.connect(), region, Access.REMOTE_READ)
                .target()
                .write(Bytes.zeros(8), 0)
                .expectFailure(Reason.ACCESS_DENIED);
        Bytes.checkUntouched(region.segment().asSlice(0, 101));
        Bytes.check(region.segment().asSlice(101, 1000), 3);
        Bytes.checkUntouched(region.segment().asSlice(1101));
    }

    @OnEachFabric(value = MESSAGE, needs = REMOTE_WRITE)
    void aPartEndsAloneOrWithItsRegion(FabricRig rig) throws IOException {
        Region region = rig.server().fabric.allocate(SIZE);
        Part revoked = part(rig.connect(), region, Access.REMOTE_WRITE);
        Part kept = part(rig.connect(), region, Access.REMOTE_WRITE);
        revoked.exposure().close();
        revoked.exposure().close();
        revoked.target().write(Bytes.of(8, 0), 0).expectFailure(Reason.ACCESS_DENIED);
        Bytes.checkUntouched(region.segment());
        kept.target().write(Bytes.of(8, 0), 0).expect(CompletionKind.WRITTEN);
        region.close();
        kept.target().write(Bytes.of(8, 0), 0).expectFailure(Reason.ACCESS_DENIED);
        kept.exposure().close();
    }

    @OnEachFabric(value = MESSAGE, needs = REMOTE_WRITE, on = REAL)
    void noWriteInFlightTouchesAPartOnceItIsRevoked(FabricRig rig) throws IOException {
        int size = 8 << 20;
        MemorySegment ones = rig.client().fabric.allocate(size).segment().fill((byte) 1);
        MemorySegment zeros = Bytes.zeros(size);
        Region region = rig.server().fabric.allocate(size);
        MemorySegment memory = region.segment();
        for (int round = 0; round < 5; round++) {
            FabricRig.Link link = rig.connect();
            Exposure exposure = link.far().endpoint.remote().expose(region, 0, size, Access.REMOTE_WRITE);
            Op write = new Target(link.near(), link.far(), region, exposure.remote()).write(ones, 0);
            // Nobody polls meanwhile, so other threads do the copying.
            long deadline = rig.testbed.nanoTime() + rig.testbed.patienceNanos();
            while (memory.mismatch(zeros) != 0 && rig.testbed.nanoTime() < deadline) {
                Thread.yield();
            }
            exposure.close();
            memory.fill((byte) 0);
            write.await();
            Bytes.checkEqual(memory, zeros, "first byte that was written too late");
        }
    }

    @OnEachFabric(value = MESSAGE, needs = REMOTE_WRITE)
    void whatCannotBeRegisteredOrExposedIsRefused(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect();
        Fabric fabric = rig.client().fabric;
        RemoteAccess remote = link.near().endpoint.remote();
        Region region = fabric.register(own(64).asReadOnly());
        for (FabricRig.Step step : List.<FabricRig.Step>of(
                () -> fabric.register(Bytes.zeros(8)),
                () -> fabric.register(own(0)),
                () -> fabric.register(own(8).asReadOnly(), Access.REMOTE_WRITE),
                () -> remote.expose(region, 0, 8),
                () -> remote.expose(region, 0, 0, Access.REMOTE_READ),
                () -> remote.expose(region, 0, 8, Access.REMOTE_WRITE),
                () -> link.far().endpoint.remote().expose(region, 0, 8, Access.REMOTE_READ))) {
            assertThatThrownBy(step::run).isInstanceOf(IllegalArgumentException.class);
        }
        assertThatThrownBy(() -> remote.expose(region, 60, 8, Access.REMOTE_READ))
                .isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(() -> fabric.register(Bytes.freed(8))).isInstanceOf(IllegalStateException.class);
        region.close();
        assertThatThrownBy(() -> remote.expose(region, 0, 8, Access.REMOTE_READ))
                .isInstanceOf(IllegalStateException.class);
        Path empty = Files.createTempFile("weft", null);
        FabricRig.expectFailure(() -> fabric.share(empty), Reason.BAD_BUFFER);
        Files.delete(empty);
        FabricRig.expectFailure(() -> fabric.share(empty), Reason.BAD_BUFFER);
        link.tellBothWays(1);
    }

    private record Part(Exposure exposure, Target target) {}

    private static Part part(FabricRig.Link link, Region region, Access... rights) throws IOException {
        Exposure exposure = link.far().endpoint.remote().expose(region, 101, 1000, rights);
        assertThat(exposure.remote().length()).isEqualTo(1000);
        return new Part(exposure, new Target(link.near(), link.far(), region, exposure.remote()));
    }

    /** Returns null for a provider whose daemon cannot reach the program's memory, which must say so and carry on. */
    private static @Nullable Target whole(FabricRig.Link link, Region region) throws IOException {
        RemoteRegion remote;
        try {
            remote = link.far().endpoint.remote().expose(region);
        } catch (FabricException e) {
            FabricRig.checkFailure(e, Reason.UNAVAILABLE);
            assertThat(e).hasMessageContaining("only memory from Fabric.allocate");
            link.tellBothWays(1);
            return null;
        }
        return new Target(link.near(), link.far(), region, remote);
    }

    private static void read(Target target, long at, int length, long expected) throws IOException {
        MemorySegment copy = Bytes.zeros(length);
        target.read(copy, at).expect(CompletionKind.READ, length);
        Bytes.check(copy, expected);
    }

    private static MemorySegment own(int size) {
        return Arena.ofAuto().allocate(size);
    }

    private static Path file() throws IOException {
        return Files.write(Files.createTempFile("weft", null), Bytes.array(SIZE, 0));
    }
}
