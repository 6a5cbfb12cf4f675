package weft.device.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;

/** Listens, prints its port, and answers each message with a large write and a message, until its input ends. */
final class OtherProcess {
    static final int WRITTEN = 100_000;

    private OtherProcess() {}

    public static void main(String[] arguments) throws Exception {
        Thread.ofPlatform().daemon().start(() -> {
            IO.readln();
            System.exit(0);
        });
        Node node = new Node();
        node.domain.createReliablePair(new End(node).config()); // Takes a name that only this process will ever use.
        IO.println(node.port());
        End end = node.accept();
        MemorySegment message = End.filled(8, 0);
        for (int i = 1; ; i++) {
            int round = i;
            end.receive(message);
            node.sleepUntil(() -> end.received == round, true);
            end.write(0, End.filled(WRITTEN, message.get(JAVA_BYTE, 0)), 0);
            end.send(message);
            node.sleepUntil(() -> end.sent == 2 * round, true);
            IO.println(round);
        }
    }
}
