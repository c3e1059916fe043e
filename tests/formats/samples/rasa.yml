version: "3.1"
nlu:
- intent: faq/cancel
  examples: |
    - How do I cancel?
    - Can I stop my [policy](product)?
- intent: faq/cafe
  examples: |
    - Is my [café]{"entity": "place", "value": "cafe"} covered?
- intent: greet
  examples: |
    - hello
responses:
  utter_faq/cancel:
  - text: Ring your agent.
    condition:
    - {type: slot, name: is_staff, value: true}
  - text: "Write to us.\nOr call."
  utter_faq/cafe:
  - text: Yes, up to £750.
