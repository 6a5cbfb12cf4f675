package weft.soak.control;

import weft.tool.text.Text;

/** The first word of a line that a worker writes to the supervisor. Any other line is part of the worker's log. */
public enum WorkerReport {
    /** A pair and its ports. */
    LISTENING,
    /** A standing conversation of the named pair has carried data both ways. */
    FLOWING,
    /** An {@link ConversationOutcome}. */
    ENDED,
    /** The message of a {@link SoakViolation}. */
    FOUND,
    /** The reply to a question. */
    ANSWER;

    public void say(Object rest) {
        System.out.println(name() + " " + Text.printable(rest.toString()));
    }
}
