"""The templates that the solver was developed on."""

from random import Random

from calculation_problems.parts import NAMES, Problem, Template, laid_out, money, plain, problem

usd = money()


def mileage(draw: Random) -> Problem:
    cents, miles, meals = draw.randint(45, 72), draw.randint(20, 480), draw.randint(40, 80)
    rate = draw.choice((f"{cents} cents per mile", f"${cents / 100:.2f} a mile"))
    context = f"Travel in your own car is reimbursed at {rate}. Meals are covered up to ${meals} a day."
    answers = ("You can claim @.", f"For {miles} miles, you'd get **@** back.", "That trip comes to @.")
    return problem(draw, context, f"I drove {miles} miles. What can I claim?", answers, usd, miles * cents / 100)


def seats(draw: Random) -> Problem:
    names, prices, count = draw.sample(NAMES, 3), sorted(draw.sample(range(6, 60), 3)), draw.randint(3, 45)
    context = "\n".join(f"- {name}: ${price} per seat per month" for name, price in zip(names, prices, strict=True))
    answers = (f"{names[1]} would cost @ a month for your team.", f"With {count} seats, that's @ per month.")
    question = f"We are {count} people. How much is {names[1]}?"
    return problem(draw, context, question, answers, usd, count * prices[1], count * prices[0], count * prices[2])


def base_and_rate(draw: Random) -> Problem:
    base, rate, hours = draw.randrange(40, 150, 5), draw.randint(35, 95), draw.randint(2, 9)
    context = f"The call-out fee is £{base}. Labour is charged at £{rate} an hour. Parts are extra."
    answers = ("Expect to pay @ in total, before parts.", "The visit would come to @, including the call-out fee.")
    question = f"My job should take {hours} hours. What will it cost?"
    return problem(draw, context, question, answers, money("£"), base + rate * hours, rate * hours)


def overage(draw: Random) -> Problem:
    base, included, rate, extra = (
        draw.randint(15, 60),
        draw.randrange(20, 200, 10),
        draw.randint(2, 9),
        draw.randint(3, 19),
    )
    context = f"The plan is ${base} a month and includes {included} GB. Beyond that, data costs ${rate} per GB."
    answers = ("Your bill will be @ in total.", f"You went {extra} GB over, so the bill comes to @.")
    question = f"I used {included + extra} GB. What's my bill?"
    return problem(draw, context, question, answers, usd, base + extra * rate, base + (included + extra) * rate)


def column_total(draw: Random) -> Problem:
    rows = [
        {"customer": name, "amount_usd": draw.randint(120, 4800), "days_overdue": draw.randint(2, 90)}
        for name in draw.sample(NAMES, draw.randint(3, 7))
    ]
    total = sum(row["amount_usd"] for row in rows)
    answers = ("You are owed @ in total.", "The open invoices add up to @.", "Outstanding: @")
    return problem(
        draw, laid_out(draw, rows), "How much is unpaid?", answers, usd, total, total - rows[0]["amount_usd"]
    )


def filtered_total(draw: Random) -> Problem:
    states = ["pending", "paid", "pending", "paid", draw.choice(("paid", "pending")), "rejected"]
    rows = [
        {"claim": name, "status": state, "amount": draw.randint(20, 900)}
        for name, state in zip(draw.sample(NAMES, 6), states, strict=True)
    ]
    pending, paid = (sum(row["amount"] for row in rows if row["status"] == state) for state in ("pending", "paid"))
    answers = ("Your pending claims total @.", "There is @ still pending.")
    return problem(draw, laid_out(draw, rows), "What am I still owed?", answers, usd, pending, paid)


def order_lines(draw: Random) -> Problem:
    rows = [
        {"item": f"{name} mug", "quantity": draw.randint(1, 6), "unit_price_cents": draw.randrange(399, 4999, 50)}
        for name in draw.sample(NAMES, draw.randint(2, 4))
    ]
    total = sum(row["quantity"] * row["unit_price_cents"] for row in rows) / 100
    answers = ("Your order comes to @.", "The subtotal is @.")
    unweighted = sum(row["unit_price_cents"] for row in rows) / 100
    return problem(
        draw, {"order": {"currency": "USD", "items": rows}}, "What's my total?", answers, usd, total, unweighted
    )


def price_gap(draw: Random) -> Problem:
    prices = sorted(draw.sample(range(199, 1500, 10), 4))
    rows = [
        {"model": name, "price_eur": price, "weight_g": draw.randint(300, 990)}
        for name, price in zip(draw.sample(NAMES, 4), prices, strict=True)
    ]
    low, high = rows[0]["model"], rows[2]["model"]
    answers = (f"The {high} costs @ more than the {low}.", f"Choosing the {low} saves you @.", "The difference is @.")
    question, gap = f"{low} or {high}?", prices[2] - prices[0]
    return problem(draw, laid_out(draw, rows), question, answers, money("€"), gap, prices[3] - prices[0])


def _statement(draw: Random) -> tuple[str, dict[str, tuple[int, int]]]:
    before = draw.randint(900, 9000)
    revenue = (round(before * draw.uniform(1.04, 1.4)), before)
    shares = {"Revenue": 1, "Gross profit": 0.45, "Research and development": 0.12, "Operating income": 0.2}
    lines = {
        name: tuple(round(value * share * (draw.uniform(0.85, 1.15) if share < 1 else 1)) for value in revenue)
        for name, share in shares.items()
    }
    rows = [[name, f"{now:,}", f"{then:,}"] for name, (now, then) in lines.items()]
    table = draw.choice(
        (
            "| | 2025 | 2024 |\n|---|---|---|\n" + "\n".join(f"| {' | '.join(row)} |" for row in rows),
            f"{'':28}2025     2024\n" + "\n".join(f"{name:26}{now:>6}{then:>9}" for name, now, then in rows),
        )
    )
    return f"Consolidated results (in millions of dollars)\n\n{table}", lines


def growth(draw: Random) -> Problem:
    text, lines = _statement(draw)
    now, then = lines["Revenue"]
    answers = ("Revenue grew @ in 2025.", "Sales were up @ year over year.", "That is a @ increase in revenue.")
    spell = plain("%", draw.randint(0, 1))
    return problem(
        draw, text, "How did revenue change?", answers, spell, 100 * (now / then - 1), 100 * (1 - then / now)
    )


def margin(draw: Random) -> Problem:
    text, lines = _statement(draw)
    now, then = (100 * lines["Operating income"][at] / lines["Revenue"][at] for at in (0, 1))
    answers = ("The operating margin was @ in 2025.", "Operating income was @ of revenue in 2025.")
    return problem(draw, text, "What was the operating margin?", answers, plain("%", 1), now, then)


def rescaled(draw: Random) -> Problem:
    text, lines = _statement(draw)
    now, then = lines["Revenue"]
    answers = ("Revenue reached about @ in 2025.", "In 2025, revenue was @.")
    return problem(draw, text, "What was revenue?", answers, lambda value: f"${value / 1000:.1f} billion", now, then)


def discount(draw: Random) -> Problem:
    price, off, member = draw.randrange(40, 900, 20), draw.choice((10, 15, 20, 25, 30)), draw.choice((5, 8, 12))
    context = f"The annual pass costs ${price}. Students get {off}% off. Members of the museum get {member}% off."
    answers = ("As a student you'd pay @.", "With the student discount, the pass comes to @.")
    question = "I'm a student. What would I pay?"
    return problem(draw, context, question, answers, usd, price * (1 - off / 100), price * (1 - member / 100))


def tax(draw: Random) -> Problem:
    price, rate = draw.randint(30, 2000), draw.choice((5, 7.5, 8, 19, 20, 21))
    context = {"quote": {"net_price_eur": price, "vat_percent": rate, "valid_days": 30}}
    answers = ("Including VAT, the total is @.", "You'll pay @ with tax.")
    return problem(draw, context, "What's the gross price?", answers, money("€"), price * (1 + rate / 100))


def points(draw: Random) -> Problem:
    then, gain = draw.randint(300, 700) / 10, draw.randint(12, 140) / 10
    context = f"Turnout was {then + gain:.1f}% this year, compared with {then}% last time. 18% voted by post."
    answers = ("Turnout rose by @.", "That's @ higher than at the last election.")
    return problem(
        draw, context, "Did turnout change?", answers, plain(" percentage points", 1), gain, 100 * gain / then
    )


def remaining(draw: Random) -> Problem:
    allowed, taken, booked = draw.randint(24, 35), draw.randint(3, 12), draw.randint(2, 6)
    context = {"leave": {"allowance_days": allowed, "taken_days": taken, "booked_days": booked}}
    answers = (
        "After what you've taken and booked, you have @ left.",
        "That leaves @ that are neither taken nor booked.",
    )
    return problem(
        draw, context, "How much leave do I have?", answers, plain(" days"), allowed - taken - booked, allowed - taken
    )


def average(draw: Random) -> Problem:
    rows = [
        {"store": name, "visitors": draw.randint(200, 2000), "staff": draw.randint(3, 20)}
        for name in draw.sample(NAMES, 4)
    ]
    mean = sum(row["visitors"] for row in rows) / 4
    answers = ("The stores averaged @ visitors.", "On average, a store had about @ visitors.")
    return problem(draw, laid_out(draw, rows), "What is typical footfall?", answers, plain(), mean)


def share(draw: Random) -> Problem:
    rows = [{"channel": name, "orders": draw.randint(100, 3000)} for name in draw.sample(NAMES, 4)]
    total, name = sum(row["orders"] for row in rows), rows[1]["channel"]
    answers = (f"{name} accounts for @ of all orders.", f"{name}'s share of orders is about @.")
    shares = [100 * row["orders"] / total for row in rows]
    return problem(
        draw,
        laid_out(draw, rows),
        "How do orders split?",
        answers,
        plain("%", draw.randint(0, 1)),
        shares[1],
        shares[2],
    )


def fraction(draw: Random) -> Problem:
    churn, trial = draw.randint(11, 190) / 1000, draw.randint(200, 600) / 1000
    context = {"metrics": {"churn_rate": churn, "trial_conversion": trial, "active_users": draw.randint(900, 9000)}}
    answers = ("Churn stands at @.", "The churn rate is @.")
    return problem(draw, context, "What's our churn?", answers, plain("%", 1), 100 * churn, 1000 * churn)


def conversion(draw: Random) -> Problem:
    kilos, length = draw.randint(7, 32), draw.randint(100, 160)
    context = f"Each checked bag may weigh up to {kilos} kg and measure {length} cm in all."
    answers = ("The limit is about @.", f"You can check {kilos} kg, which is roughly @.")
    return problem(
        draw, context, "What is the weight limit in pounds?", answers, plain(" lb"), kilos / 0.45359237, kilos * 2
    )


def yearly(draw: Random) -> Problem:
    monthly = draw.randint(6, 40) - 0.01
    annual = round(monthly * 10) - 1
    context = f"Premium is ${monthly:.2f} a month, or ${annual} a year if you pay upfront."
    answers = ("Paying upfront saves you @ a year.", "Over a year, monthly billing costs @ more.")
    return problem(draw, context, "Is annual billing worth it?", answers, usd, 12 * monthly - annual)


def equation(draw: Random) -> Problem:
    nightly, nights, cleaning = draw.randint(60, 260), draw.randint(2, 9), draw.randrange(20, 90, 5)
    context = f"The cabin is ${nightly} per night. A cleaning fee of ${cleaning} is added to every stay."
    answers = (
        f"{nights} nights × ${nightly} + ${cleaning} = @",
        f"Your total is @ ({nights} × ${nightly} + ${cleaning} cleaning).",
    )
    question = f"We're staying {nights} nights. Total?"
    return problem(draw, context, question, answers, usd, nights * nightly + cleaning, nights * nightly)


def unit_price(draw: Random) -> Problem:
    count, each = draw.choice((6, 8, 12, 20, 24)), draw.randint(45, 400) / 100
    context = f"A box of {count} filters costs ${count * each:.2f}. Shipping is $4.95."
    answers = ("That works out to @ per filter.", "They are @ each, before shipping.")
    return problem(draw, context, "What does one filter cost?", answers, usd, each)


def bill_lines(draw: Random) -> Problem:
    things = draw.choice((("adult", "student", "pensioner"), ("shirt", "jacket", "coat"), ("desk", "chair", "lamp")))
    prices, counts = draw.sample(range(5, 95), 3), [draw.randint(2, 6) for _ in range(2)]
    wording = draw.choice(("It is €{1} per {0}.", "Each {0} is charged at €{1}.", "- {0}: €{1}"))
    context = "\n".join(wording.format(*line) for line in zip(things, prices, strict=True))
    question = f"How much for {counts[0]} {things[0]}s and {counts[1]} {things[1]}s?"
    answers = ("That comes to @.", "You'd pay @ altogether.", "The bill would be @.")
    first, second = counts[0] * prices[0], counts[1] * prices[1]
    return problem(draw, context, question, answers, money("€"), first + second, first + counts[1] * prices[2])


def pass_saving(draw: Random) -> Problem:
    fare, trips = draw.randrange(180, 390, 10) / 100, draw.randint(30, 48)
    monthly = round(fare * draw.randint(18, 26))
    context = f"A single trip costs €{fare:.2f}. The monthly pass is €{monthly}."
    answers = ("The pass would save you @.", "You'd be @ better off with the pass.")
    question = f"I make {trips} trips a month. Is the pass worth it?"
    return problem(draw, context, question, answers, money("€"), trips * fare - monthly)


def first_box(draw: Random) -> Problem:
    meals, people, price = draw.randint(3, 5), draw.choice((2, 6)), draw.randint(7, 13) + 0.49
    shipping, credit = draw.randint(6, 12), draw.choice((15, 20, 25))
    context = f"Meals are ${price} per serving. Shipping is ${shipping} a box. Your first box has ${credit} off."
    answers = ("Your first box comes to @ with shipping.", "With shipping and the first-box offer, you'd pay @.")
    question = f"We want {meals} meals for {people} people. What's the first box?"
    return problem(draw, context, question, answers, usd, meals * people * price + shipping - credit)


def record_total(draw: Random) -> Problem:
    keys = draw.sample(("rent", "groceries", "transport", "insurance", "gym", "phone_fee", "childcare"), 5)
    spent = {key: draw.randint(30, 1400) for key in keys}
    answers = ("You spent @ in total.", "Your outgoings add up to @.", "Spending was @ last month.")
    context = {"month": "March", "spending": spent, "savings_goal": draw.randrange(200, 900, 50)}
    return problem(draw, context, "How much did I spend?", answers, usd, sum(spent.values()))


def points_to_go(draw: Random) -> Problem:
    needed, held = draw.choice((1500, 2000, 2500)), draw.randrange(310, 1450, 10)
    context = f"Silver starts at 300 points. Gold starts at {needed} points. Points expire after 18 months."
    answers = ("You need @ more for Gold.", "You're @ away from Gold.")
    question = f"I have {held} points. How far is Gold?"
    return problem(draw, context, question, answers, plain(" points"), needed - held, held - 300)


def scaled_recipe(draw: Random) -> Problem:
    serves, wanted, grams = draw.choice((2, 4)), draw.choice((6, 10, 14)), draw.randrange(120, 480, 20)
    context = f"This serves {serves} people. Use {grams} g of rice and 2 onions, and simmer for 25 minutes."
    answers = ("You'll need @ of rice.", f"For {wanted} people, use @ of rice.")
    question = f"I'm cooking for {wanted} people. How much rice?"
    return problem(draw, context, question, answers, plain(" g"), grams * wanted / serves)


TEMPLATES: list[Template] = [
    *(mileage, seats, base_and_rate, overage, column_total, filtered_total, order_lines, price_gap, growth, margin),
    *(rescaled, discount, tax, points, remaining, average, share, fraction, conversion, yearly, equation, unit_price),
    *(bill_lines, pass_saving, first_box, record_total, points_to_go, scaled_recipe),
]
