package weft.conformance.fabric;

import static weft.fabric.EndpointKind.DATAGRAM;
import static weft.fabric.EndpointKind.MESSAGE;
import static weft.fabric.EndpointKind.STREAM;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import weft.conformance.fabric.DatagramContract.Mailbox;
import weft.conformance.internal.Bytes;
import weft.conformance.internal.MappedFile;
import weft.conformance.rig.FabricRig;
import weft.conformance.rig.OnEachFabric;
import weft.conformance.rig.Op;
import weft.conformance.rig.Peer;
import weft.device.Access;
import weft.fabric.Buffers;
import weft.fabric.ByteStream;
import weft.fabric.Capability;
import weft.fabric.CompletionKind;
import weft.fabric.DatagramEndpoint;
import weft.fabric.Reason;

/** Buffers that are mapped files. Anyone can truncate the file, which must cost only the connection that uses it. */
public abstract class MappedFileContract {
    // One length for each data path: in a slot, copied once, and in pieces.
    private static final int[] LENGTHS = {10, 5000, 300_000};

    @OnEachFabric
    void anIntactFileIsABufferLikeAnyOther(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect();
        for (int length : LENGTHS) {
            link.near().send(MappedFile.intact(length).copyFrom(link.near().next(length)));
            MemorySegment target = MappedFile.intact(length);
            link.far().receiveFully(target);
            link.far().check(target);
        }
    }

    @OnEachFabric
    void aTruncatedSourceFailsOnlyItsConnection(FabricRig rig) throws IOException {
        FabricRig.Link other = rig.connect();
        for (int length : LENGTHS) {
            FabricRig.Link link = rig.connect();
            link.near().tell(link.far(), 10);
            Op send = link.near().send(MappedFile.truncated(length));
            MemorySegment target = Bytes.zeros(length);
            while (link.far().receive(target).await().kind() == CompletionKind.RECEIVED && rig.kind == STREAM) {}
            send.expectFailure(Reason.BAD_BUFFER);
            expectBadBuffer(link.near(), other);
        }
    }

    @OnEachFabric
    void aTruncatedTargetFailsOnlyItsConnection(FabricRig rig) throws IOException {
        FabricRig.Link other = rig.connect();
        for (int length : LENGTHS) {
            FabricRig.Link link = rig.connect();
            MemorySegment target = MappedFile.truncated(length);
            Op receive = link.far().receive(target);
            link.near().send(length);
            for (int done = 0; rig.kind == STREAM && receive.await().kind() == CompletionKind.RECEIVED; ) {
                done += receive.await().length();
                receive = link.far().receive(target.asSlice(done));
            }
            receive.expectFailure(Reason.BAD_BUFFER);
            expectBadBuffer(link.far(), other);
        }
    }

    @OnEachFabric(MESSAGE)
    void aTruncatedFileInABatchFailsOnlyItsConnection(FabricRig rig) throws IOException {
        FabricRig.Link other = rig.connect();
        Buffers batch = listOf(MappedFile.truncated(10));
        Peer sender = rig.connect().near();
        sender.post(context -> sender.endpoint.sendEach(batch, 0, context) == 1).expectFailure(Reason.BAD_BUFFER);
        expectBadBuffer(sender, other);

        FabricRig.Link link = rig.connect();
        Peer far = link.far();
        link.near().send(10);
        rig.settle();
        far.node
                .post(far.receives, context -> far.endpoint.receiveEach(batch, 0, context) == 1)
                .expectFailure(Reason.BAD_BUFFER);
        expectBadBuffer(far, other);
    }

    private interface StreamCall {
        long move(ByteStream stream, MemorySegment buffer) throws IOException;
    }

    @OnEachFabric(STREAM)
    void aStreamCallOnATruncatedFileFailsOnlyItsConnection(FabricRig rig) throws IOException {
        List<StreamCall> calls = List.of(
                (stream, buffer) -> stream.write(buffer, 0, (int) buffer.byteSize()),
                (stream, buffer) -> stream.write(listOf(buffer)),
                (stream, buffer) -> stream.read(buffer, 0, (int) buffer.byteSize()),
                (stream, buffer) -> stream.readWithin(buffer, 0, (int) buffer.byteSize(), 0),
                (stream, buffer) -> stream.read(listOf(buffer)),
                (stream, buffer) -> stream.peek(buffer, 0, (int) buffer.byteSize()));
        FabricRig.Link other = rig.connect();
        for (StreamCall call : calls) {
            for (int length : new int[] {10, 5000}) {
                FabricRig.Link link = rig.connect();
                link.far().write(length);
                link.near().awaitReadiness(ByteStream.READABLE);
                MemorySegment file = MappedFile.truncated(length);
                FabricRig.expectFailure(() -> call.move(link.near().stream(), file), Reason.BAD_BUFFER);
                expectBadBuffer(link.near(), other);
            }
        }
    }

    private static Buffers listOf(MemorySegment buffer) {
        return Buffers.withCapacity(1).add(buffer, 0, (int) buffer.byteSize());
    }

    @OnEachFabric(value = STREAM, needs = Capability.MAPPED_WRITES)
    void aMappedWriteFromATruncatedFileFailsOnlyItsConnection(FabricRig rig) throws IOException {
        FabricRig.Link other = rig.connect();
        FabricRig.Link link = rig.connect(rig.options.withSetting("rsocket.iomap_size", "1"));
        link.far().endpoint.mappedWrites().map(rig.server().fabric.allocate(5000, Access.REMOTE_WRITE), 0);
        link.far().tell(link.near(), 1);
        MemorySegment file = MappedFile.truncated(5000);
        FabricRig.expectFailure(() -> link.near().endpoint.mappedWrites().write(file, 0, 5000, 0), Reason.BAD_BUFFER);
        expectBadBuffer(link.near(), other);
    }

    @OnEachFabric(value = MESSAGE, needs = Capability.REMOTE_WRITE)
    void aRemoteWriteFromATruncatedFileFailsOnlyItsConnection(FabricRig rig) throws IOException {
        accessFails(rig, (target, buffer) -> target.write(buffer, 0));
    }

    @OnEachFabric(value = MESSAGE, needs = Capability.REMOTE_READ)
    void aRemoteReadIntoATruncatedFileFailsOnlyItsConnection(FabricRig rig) throws IOException {
        accessFails(rig, (target, buffer) -> target.read(buffer, 0));
    }

    private interface RemoteCall {
        Op post(RemoteAccessContract.Target target, MemorySegment buffer) throws IOException;
    }

    private static void accessFails(FabricRig rig, RemoteCall call) throws IOException {
        FabricRig.Link other = rig.connect();
        for (int length : LENGTHS) {
            // A device may reach a region in another way once it has used it.
            for (int usesBefore : new int[] {0, 3}) {
                var target =
                        RemoteAccessContract.Target.open(rig, true, length, Access.REMOTE_READ, Access.REMOTE_WRITE);
                MemorySegment sound = Bytes.zeros(length);
                for (int i = 0; i < usesBefore; i++) {
                    call.post(target, sound).await();
                }
                call.post(target, MappedFile.truncated(length)).expectFailure(Reason.BAD_BUFFER);
                expectBadBuffer(target.near(), other);
            }
        }
    }

    @OnEachFabric(value = MESSAGE, needs = Capability.SHARED_RECEIVES)
    void aTruncatedSharedReceiveFailsOnlyTheConnectionThatDrawsIt(FabricRig rig) throws IOException {
        FabricRig.Link other = rig.connect();
        var pool = SharedReceiveContract.Pool.open(rig);
        FabricRig.Link link = pool.connect();
        Op receive = pool.receive(MappedFile.truncated(5000));
        link.near().send(5000);
        receive.expectFailure(Reason.BAD_BUFFER);
        expectBadBuffer(link.far(), other);
    }

    @OnEachFabric(value = DATAGRAM, needs = Capability.DATAGRAMS)
    void aTruncatedFileFailsOnlyItsDatagram(FabricRig rig) throws IOException {
        Mailbox sender = Mailbox.bind(rig, false);
        Mailbox receiver = Mailbox.bind(rig, true);
        DatagramEndpoint.Peer to = sender.resolve(receiver.endpoint().localAddress());
        MemorySegment file = MappedFile.truncated(100);
        // The first datagram to a peer may take another way than later ones.
        for (int round = 0; round < 2; round++) {
            sender.send(to, file).expectFailure(Reason.BAD_BUFFER);
            Op receive = receiver.receive(file);
            sender.send(to, 100);
            receive.expectFailure(Reason.BAD_BUFFER);
            sender.tell(to, receiver, 100);
        }
    }

    private static void expectBadBuffer(Peer failed, FabricRig.Link other) throws IOException {
        failed.awaitFailure(Reason.BAD_BUFFER);
        other.near().tell(other.far(), 10);
    }
}
