package weft.conformance.seeds;

import java.util.Arrays;
import java.util.List;
import weft.fabric.EndpointKind;
import weft.fabric.FabricException;

/** Two parties that send each other a list of messages or pieces of a stream, and then end in one of many ways. */
final class Conversation extends Job {
    /** When a party stops. */
    enum Ending {
        /** Closes once everything has been posted. */
        CLOSE_WHEN_SENT,
        /** Closes once everything has been posted and everything has been received. */
        CLOSE_WHEN_RECEIVED,
        /** Closes once everything has been posted and received, at the same moment as the peer. */
        CLOSE_TOGETHER,
        /** Closes when the peer's stream ends. */
        CLOSE_AT_END,
        /** Shuts its output, and closes when the peer's stream ends. */
        SHUT_AND_READ,
        /** Sends only once the peer's stream has ended, and then closes. */
        ANSWER_AT_END,
        /** Aborts somewhere on the way. */
        ABORT
    }

    Conversation(WorkloadRun run, String name) throws FabricException {
        super(run, name);
        Dice dice = run.dice;
        boolean stream = dice.oneIn(2);
        List<Ending> endings = pickEndings(dice, stream);
        ConnectedActor.Meeting meeting =
                ConnectedActor.Meeting.arrange(run, stream ? EndpointKind.STREAM : EndpointKind.MESSAGE);
        int largest = Math.min(
                dice.oneIn(16) ? 1 << 17 : 1 << 13, run.provider.limits().message());
        new Party(this, run.client, meeting, endings.getFirst(), sizes(dice, largest, stream));
        new Party(this, run.server, meeting, endings.getLast(), sizes(dice, largest, stream));
    }

    /** The first ending never waits for the second. */
    private static List<Ending> pickEndings(Dice dice, boolean stream) {
        List<Ending> pair = switch (dice.random().nextInt(stream ? 12 : 7)) {
            case 0 -> List.of(Ending.CLOSE_WHEN_SENT, Ending.CLOSE_WHEN_SENT);
            case 1 -> List.of(Ending.CLOSE_WHEN_SENT, Ending.CLOSE_AT_END);
            case 2 -> List.of(Ending.CLOSE_WHEN_RECEIVED, Ending.CLOSE_AT_END);
            case 3 -> List.of(Ending.CLOSE_WHEN_RECEIVED, Ending.CLOSE_WHEN_RECEIVED);
            case 4, 5 -> List.of(Ending.CLOSE_TOGETHER, Ending.CLOSE_TOGETHER);
            case 6 -> List.of(Ending.ABORT, dice.oneIn(2) ? Ending.CLOSE_AT_END : Ending.CLOSE_WHEN_SENT);
            case 7, 8 -> List.of(Ending.SHUT_AND_READ, Ending.ANSWER_AT_END);
            case 9, 10 -> List.of(Ending.SHUT_AND_READ, Ending.SHUT_AND_READ);
            default -> List.of(Ending.SHUT_AND_READ, dice.oneIn(2) ? Ending.CLOSE_WHEN_SENT : Ending.ABORT);
        };
        return dice.oneIn(2) ? pair : pair.reversed();
    }

    /** Picks a few messages of any size, or enough small messages to use up the credits of a small queue. */
    private static int[] sizes(Dice dice, int largest, boolean stream) {
        boolean many = dice.oneIn(5);
        int[] sizes = new int[many ? dice.random().nextInt(100) : dice.scale(12) - 1];
        Arrays.setAll(sizes, _ -> !stream && dice.oneIn(16) ? 0 : dice.size(many ? 100 : largest));
        return sizes;
    }
}
