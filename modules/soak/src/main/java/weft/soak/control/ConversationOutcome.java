package weft.soak.control;

/** How a conversation ended for one of its sides. That side reports it as one line. */
public record ConversationOutcome(
        String pair, int round, WorkerRole own, WorkerRole other, Ending ending, long bytes, String cause) {
    public enum Ending {
        WHOLE,
        CUT_ON_PURPOSE,
        FAILED
    }

    public String toLine() {
        return pair + " " + round + " " + own + " " + other + " " + ending + " " + bytes + " " + cause;
    }

    public static ConversationOutcome parse(String line) {
        String[] words = line.split(" ", 7);
        return new ConversationOutcome(
                words[0],
                Integer.parseInt(words[1]),
                WorkerRole.valueOf(words[2]),
                WorkerRole.valueOf(words[3]),
                Ending.valueOf(words[4]),
                Long.parseLong(words[5]),
                words[6]);
    }

    public boolean dependsOn(WorkerRole process) {
        return process.carries(pair, own, other);
    }
}
